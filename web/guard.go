package web

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"kairan/board"
)

var (
	errHost = board.Errorf(board.ErrDenied, "the Host header does not name this machine").
		WithHint("use the address that `kairan status` shows, at 127.0.0.1 or localhost")
	errOrigin = board.Errorf(board.ErrDenied, "the request comes from another site's page").
			WithHint("call the API from a program, without an Origin header")
	errToken = board.Errorf(board.ErrDenied, "the API token is missing or wrong").
			WithHint("send `Authorization: Bearer` and the content of api.token in the home")
)

// inertPolicy is for all that is not a page.
const inertPolicy = "default-src 'none'; sandbox"

// A refuser answers with an error, in the form that a face's callers read.
type refuser func(w http.ResponseWriter, status int, err error)

// shield is what every face has in front of it: the check of the Host, and the
// headers that keep a browser from saving, running or passing on an answer.
func shield(policy string, refuse refuser, next http.HandlerFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Cache-Control", "no-store")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Content-Security-Policy", policy)
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "no-referrer") // a link in a post must not pass a secret on
		if !isLocal(r.Host) {
			refuse(w, http.StatusForbidden, errHost)
			return
		}
		next(w, r)
	})
}

// guard keeps out the other pages that this machine's browsers show.
func guard(next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	return shield(inertPolicy, refuse, func(w http.ResponseWriter, r *http.Request) {
		if origins.Check(r) != nil {
			refuse(w, http.StatusForbidden, errOrigin)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// requireToken keeps out other users of this machine.
func requireToken(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !bears(r, token) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			refuse(w, http.StatusUnauthorized, errToken)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// isLocal foils DNS rebinding: a page whose own name is made to resolve to
// loopback still sends that name as the host.
func isLocal(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	ip, _ := netip.ParseAddr(name) // the zero address is not loopback
	return ip.IsLoopback() || strings.EqualFold(name, "localhost")
}

func bears(r *http.Request, token string) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && isSecret(given, token)
}
