package board

import (
	"slices"
	"strings"
)

// A Reach says how easily other peers connect to a peer. Lower is better.
type Reach int

// The reaches.
const (
	ReachDirect  Reach = iota // it can be dialled
	ReachPunched              // a router is in the way, but one that hole punching gets through
	ReachRelayed              // other peers behind routers are likely to need a relay
)

// dialable leaves out the addresses that lead through a relay, which takes a pass.
func dialable(addresses []Address) []Address {
	return slices.DeleteFunc(slices.Clone(addresses), func(a Address) bool { return strings.HasSuffix(string(a), "/p2p-circuit") })
}
