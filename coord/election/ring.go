package election

import (
	"slices"
	"time"

	"kairan/coord"
)

// NewRing returns the ring election. A list of nodes goes once round the ring
// and comes back holding the survivors; a second lap announces the best of them.
//
// The list starts full and each node strikes out those it finds Down, where the
// textbook's starts empty and grows. So a lap skips a dead node as soon as the
// starter knows of the death, even if the dead node's neighbour does not yet.
func NewRing(g coord.Group) Election { return &ring{voter: voter{Group: g}} }

type ring struct {
	voter
	lap []coord.Node // the route of the lap being waited for, its starter first
}

func (r *ring) Start(now time.Time) {
	if !r.electing || r.broken() {
		r.elect(now)
	}
}

func (r *ring) Receive(now time.Time, from coord.Node, m coord.Message) {
	if !r.Admits(from, m) || !slices.Contains(m.Nodes, r.Self) {
		return
	}
	starter := m.Nodes[0]
	route := append([]coord.Node{starter}, r.survivors(m.Nodes[1:])...)
	switch {
	case m.Kind == ringElection && starter != r.Self:
		r.gather(now, route)
	case m.Kind == ringElection, m.Kind == ringCoordinator:
		r.announce(now, route)
	}
}

func (r *ring) Tick(now time.Time) {
	if r.electing && (r.broken() || r.overdue(now)) || r.outranked(now) {
		r.elect(now)
	}
}

// broken reports whether the lap may have died with a node on its route.
func (r *ring) broken() bool {
	return slices.ContainsFunc(r.lap, func(n coord.Node) bool { return !r.Up(n) })
}

func (r *ring) elect(now time.Time) {
	route := append([]coord.Node{r.Self}, r.Others()...)
	if len(route) == 1 {
		r.decide(now, r.Self)
		return
	}
	r.gather(now, route)
}

// gather passes the first lap on, and from the last node back to the starter.
func (r *ring) gather(now time.Time, route []coord.Node) {
	r.await(now)
	r.lap = route
	r.Send(r.next(route), coord.Message{Kind: ringElection, Nodes: route})
}

// announce passes the second lap on, as far as the last node.
func (r *ring) announce(now time.Time, route []coord.Node) {
	r.decide(now, slices.Min(r.survivors(route)))
	if next := r.next(route); next != route[0] {
		r.Send(next, coord.Message{Kind: ringCoordinator, Nodes: route})
	}
}

func (r *ring) next(route []coord.Node) coord.Node {
	return route[(slices.Index(route, r.Self)+1)%len(route)]
}

func (r *ring) survivors(nodes []coord.Node) []coord.Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n coord.Node) bool { return !r.Up(n) })
}
