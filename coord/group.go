package coord

import (
	"slices"
	"time"
)

// Node is a rank in a fixed group; 0 has the best priority. A new membership
// means new instances, which must not be given the old ones' messages.
type Node int

// Kind says what a message means. Each family of algorithms numbers its own.
type Kind uint8

// Message is the one flat form that every algorithm sends.
type Message struct {
	Kind   Kind
	Stamp  uint64 // a logical time
	Serial uint64 // ties an answer to its question
	Nodes  []Node // never changed once sent
}

// maxStamp leaves so much room that counting on from a stamp cannot overflow.
const maxStamp = 1 << 63

// Group is one node's view of its group. None of its functions may call back
// into the algorithm.
type Group struct {
	Self Node
	Size int
	// Send may lose, delay, repeat or reorder. It is never called with Self.
	Send func(to Node, m Message)
	// Down is the failure detector's present opinion, which may be wrong and
	// may change back. It is truthful if it names a node only while that node
	// is dead. Silence alone is never taken for death, so Down must sooner or
	// later name every node that stays silent.
	Down func(Node) bool
	// Patience is how long an answer may take: the base for every retry.
	Patience func() time.Duration
}

// Up reports whether n is thought to be alive. Self always is.
func (g Group) Up(n Node) bool { return n == g.Self || !g.Down(n) }

// Others lists the other nodes that are up, in ring order from Self.
func (g Group) Others() []Node {
	var others []Node
	for step := 1; step < g.Size; step++ {
		if n := (g.Self + Node(step)) % Node(g.Size); g.Up(n) {
			others = append(others, n)
		}
	}
	return others
}

// Broadcast sends m to the other nodes that are up.
func (g Group) Broadcast(m Message) {
	for _, n := range g.Others() {
		g.Send(n, m)
	}
}

// Admits reports whether m is well formed: it comes from another member, its
// stamp is below 2⁶³, and it lists only members, each at most once.
func (g Group) Admits(from Node, m Message) bool {
	if !g.has(from) || from == g.Self || m.Stamp >= maxStamp {
		return false
	}
	for i, n := range m.Nodes {
		if !g.has(n) || slices.Contains(m.Nodes[:i], n) {
			return false
		}
	}
	return true
}

func (g Group) has(n Node) bool { return 0 <= n && int(n) < g.Size }
