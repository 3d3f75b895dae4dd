package p2p

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/huin/goupnp"
	igd "github.com/huin/goupnp/dcps/internetgateway2"
	natpmp "github.com/jackpal/go-nat-pmp"
	"github.com/libp2p/go-netroute"
)

var errNoGateway = errors.New("none answers NAT-PMP or UPnP")

// findGateway asks the default router by NAT-PMP, and then the LAN by UPnP.
func findGateway(ctx context.Context) (gateway, error) {
	routes, err := netroute.New()
	if err != nil {
		return nil, err
	}
	farAway := net.IPv4(192, 0, 2, 1) // only looked up in the routing table
	if _, ip, _, err := routes.Route(farAway); err == nil && ip != nil {
		router := pmpGateway{natpmp.NewClientWithTimeout(ip, gatewayTimeout)}
		if _, err := router.outside(ctx); err == nil {
			return router, nil
		}
	}
	if found, _, _ := igd.NewWANIPConnection2ClientsCtx(ctx); len(found) > 0 {
		return upnpGateway{found[0]}, nil
	}
	if found, _, _ := igd.NewWANIPConnection1ClientsCtx(ctx); len(found) > 0 {
		return upnpGateway{found[0]}, nil
	}
	if found, _, _ := igd.NewWANPPPConnection1ClientsCtx(ctx); len(found) > 0 {
		return upnpGateway{found[0]}, nil
	}
	return nil, errNoGateway
}

type pmpGateway struct{ client *natpmp.Client }

func (g pmpGateway) outside(ctx context.Context) (netip.Addr, error) {
	if err := ctx.Err(); err != nil {
		return netip.Addr{}, err
	}
	answer, err := g.client.GetExternalAddress()
	if err != nil {
		return netip.Addr{}, err
	}
	return netip.AddrFrom4(answer.ExternalIPAddress), nil
}

func (g pmpGateway) forward(ctx context.Context, protocol string, port uint16, life time.Duration) (uint16, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	answer, err := g.client.AddPortMapping(protocol, int(port), int(port), int(life.Seconds()))
	if err != nil {
		return 0, err
	}
	return answer.MappedExternalPort, nil
}

func (g pmpGateway) release(ctx context.Context, protocol string, port uint16) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	_, err := g.client.AddPortMapping(protocol, int(port), 0, 0)
	return err
}

// A upnpService is any of the kinds of connection that a router may have.
type upnpService interface {
	GetServiceClient() *goupnp.ServiceClient
	GetExternalIPAddressCtx(ctx context.Context) (string, error)
	AddPortMappingCtx(ctx context.Context, from string, outside uint16, protocol string, inside uint16, to string, enabled bool, description string, seconds uint32) error
	DeletePortMappingCtx(ctx context.Context, from string, outside uint16, protocol string) error
}

type upnpGateway struct{ service upnpService }

func (g upnpGateway) outside(ctx context.Context) (netip.Addr, error) {
	text, err := g.service.GetExternalIPAddressCtx(ctx)
	if err != nil {
		return netip.Addr{}, err
	}
	return netip.ParseAddr(text)
}

func (g upnpGateway) forward(ctx context.Context, protocol string, port uint16, life time.Duration) (uint16, error) {
	add := func(life time.Duration) error {
		here := g.service.GetServiceClient().LocalAddr().String()
		return g.service.AddPortMappingCtx(ctx, "", port, strings.ToUpper(protocol), port, here, true, "Kairan", uint32(life.Seconds()))
	}
	if add(life) == nil {
		return port, nil
	}
	return port, add(0) // old routers know only mappings without an end
}

func (g upnpGateway) release(ctx context.Context, protocol string, port uint16) error {
	return g.service.DeletePortMappingCtx(ctx, "", port, strings.ToUpper(protocol))
}
