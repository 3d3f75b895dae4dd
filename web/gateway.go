package web

import (
	"net"
	"net/http"
	"sync/atomic"

	"kairan/board"
	"kairan/groups/home"
	"kairan/groups/peer"
	"kairan/web/export"
	"kairan/web/gateway"
)

const gatewayPurpose purpose = "2ch"

var errGatewaySecret = board.Errorf(board.ErrDenied, "the secret in the address is missing or wrong").
	WithHint("`kairan status` shows the gateway's address; a new api.token changes it")

// A gatewayRoot is empty until a gateway is opened.
type gatewayRoot struct{ url atomic.Pointer[string] }

func (g *gatewayRoot) String() string {
	if url := g.url.Load(); url != nil {
		return *url
	}
	return ""
}

// Gateway returns the root URL of the 2channel gateway, if one is open.
func (s *Server) Gateway() string { return s.gateway.String() }

// OpenGateway serves 2channel browsers beside the API, on a server that the caller
// closes. They send no token, so every path starts with a secret.
func (s *Server) OpenGateway(listener net.Listener, p *peer.Peer, h home.Home, token string) *Server {
	g := gateway.New(gateway.Config{
		Network: p.Name(), Origin: "http://" + listener.Addr().String(), Secret: secretFor(token, gatewayPurpose),
		Reader: p.Client(), Poster: p.Outbox(), Home: h,
	})
	s.gateway.url.Store(new(g.Root()))
	opened := start(listener, guardGateway(g), g.Root())
	opened.gateway = s.gateway
	return opened
}

func guardGateway(g *gateway.Gateway) http.Handler {
	return shield(export.Policy()+"; frame-ancestors 'none'", gateway.Refuse, func(w http.ResponseWriter, r *http.Request) {
		switch path, hasSecret := cutSecret(r.URL.Path, g.Secret); {
		case comesFromPage(r, g.Origin):
			gateway.Refuse(w, http.StatusForbidden, errOrigin.WithHint("use a 2channel browser"))
		case !hasSecret:
			gateway.Refuse(w, http.StatusForbidden, errGatewaySecret)
		default:
			g.Answer(w, r, path)
		}
	})
}

// comesFromPage reports whether another site makes a request that is more than a link
// being followed. [http.CrossOriginProtection] would let every GET pass, and refuse a
// JDim that has the port in its Origin but not in its Host.
func comesFromPage(r *http.Request, own string) bool {
	if origin := r.Header.Get("Origin"); origin != "" && origin != own && origin != "http://"+r.Host {
		return true
	}
	site := r.Header.Get("Sec-Fetch-Site")
	isLink := r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document"
	return site != "" && site != "none" && site != "same-origin" && !isLink
}
