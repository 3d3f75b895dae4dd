package peer

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"kairan/board"
	"kairan/groups/home"
	"kairan/p2p"
)

const tracePatience = 6 * time.Second

// A Diagnosis says what this home reaches, how, and how others reach it.
type Diagnosis struct {
	p2p.Standing
	Running   bool
	Manager   bool
	Addresses []board.Address // that the peer gives out
	Outside   netip.Addr      // where a peer across the Internet sees it; zero if none does
	Routes    []Route         // to the managers, and then to the members of each group

	options  home.Options
	misnamed []string // announced names and IP addresses that are not Outside
}

// A Route is the way to a manager or to a member of a group.
type Route struct {
	p2p.Route
	Group board.GroupID // zero for a manager
}

// Diagnose tries every manager and member, and has some of them dial back.
func (p *Peer) Diagnose(ctx context.Context) Diagnosis {
	d := Diagnosis{Running: p.server != nil, Manager: p.client.Mandate().Has(p.ID()), Routes: p.destinations(ctx)}
	overlay{}.Together(len(d.Routes), func(i int) {
		ctx, cancel := context.WithTimeout(ctx, tracePatience)
		defer cancel()
		d.Routes[i].Route = p.host.Trace(ctx, d.Routes[i].Peer)
	})
	if d.Running {
		d.options, d.Standing, d.Addresses = p.server.options, p.host.Examine(ctx), p.Addresses()
		d.options.Listen = p.host.Listening()
	}
	for _, route := range d.Routes {
		d.SeenAs = append(d.SeenAs, route.SeenAs)
	}
	if at := slices.IndexFunc(d.SeenAs, p2p.IsPublicIP); at >= 0 {
		d.Outside = d.SeenAs[at]
		d.misnamed = misnamed(ctx, d.options, d.SeenAs)
	}
	return d
}

// destinations lists the routes to try, each with only its peer.
func (p *Peer) destinations(ctx context.Context) (routes []Route) {
	listed := map[board.PeerID]bool{p.host.ID(): true}
	add := func(group board.GroupID, peers []board.PeerID) {
		for _, peer := range peers {
			if !listed[peer] {
				listed[peer], routes = true, append(routes, Route{Route: p2p.Route{Peer: peer}, Group: group})
			}
		}
	}
	status := p.client.Status(ctx)
	add(0, p.client.Mandate().Managers)
	for _, group := range status.Groups {
		if !group.Closed {
			add(group.ID, slices.Concat(group.Members, group.Joining))
		}
	}
	return routes
}

// misnamed returns the announced machines that lead to none of the addresses at
// which others see this one, as when a provider has changed that.
func misnamed(ctx context.Context, options home.Options, seen []netip.Addr) (wrong []string) {
	ctx, cancel := context.WithTimeout(ctx, tracePatience)
	defer cancel()
	addresses, _ := announced(options.Announce, options.Listen) // the peer has started with them
	var machines []string
	for _, at := range endpoints(slices.DeleteFunc(addresses, func(a board.Address) bool { return !p2p.IsPublic(a) })) {
		machines = append(machines, strings.ToLower(at.machine))
	}
	slices.Sort(machines)
	machines = slices.Compact(machines)
	overlay{}.Together(len(machines), func(i int) {
		if ips, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", machines[i]); mayLeadTo(ips, seen) {
			machines[i] = ""
		}
	})
	return slices.DeleteFunc(machines, func(machine string) bool { return machine == "" })
}

// mayLeadTo gives the benefit of the doubt if nobody has seen this machine by that version of IP.
func mayLeadTo(named, seen []netip.Addr) bool {
	judged := false
	for _, ip := range named {
		for _, other := range seen {
			if ip.Unmap() == other {
				return true
			}
			judged = judged || (p2p.IsPublicIP(other) && ip.Unmap().Is4() == other.Is4())
		}
	}
	return len(named) > 0 && !judged
}
