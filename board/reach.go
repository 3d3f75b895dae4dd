package board

// A Reach says how easily other peers connect to a peer. Lower is better.
type Reach int

// The reaches.
const (
	ReachDirect  Reach = iota // it can be dialled
	ReachPunched              // a router is in the way, but one that hole punching gets through
	ReachRelayed              // other peers behind routers are likely to need a relay
)
