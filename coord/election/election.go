// Package election nominates the live node of best priority, by the bully or
// the ring algorithm.
//
// The failure detector takes the place of the textbook's timeouts: a node that
// Down names is never waited for or chosen, and any other is asked until it
// answers. With a truthful Down, no election passes over a node that has never
// died. With a wrong one, several nodes may each think that they lead, so an
// election only nominates. Once Down is right, messages arrive, and each node
// whose leader is Down has called Start, all agree on the best live node and
// fall silent.
package election

import (
	"time"

	"kairan/coord"
)

// Election is one node's part in choosing a leader.
type Election interface {
	// Start says that this node finds the leader gone. It may be repeated
	// freely while an election is under way.
	Start(now time.Time)
	// Receive takes a message from another node.
	Receive(now time.Time, from coord.Node, m coord.Message)
	// Tick is to be called often, and after every change of Down. It starts an
	// election by itself only if a better node than the leader is up.
	Tick(now time.Time)
	// Leader is node 0 at first, and undecided during an election.
	Leader() (leader coord.Node, decided bool)
}

const (
	bullyElection coord.Kind = iota + 1
	bullyOK
	bullyCoordinator
	ringElection
	ringCoordinator
)

// voter is what a node knows under either algorithm.
type voter struct {
	coord.Group
	leader   coord.Node
	electing bool
	timer    coord.Timer // since this node last asked or decided
}

func (v *voter) Leader() (coord.Node, bool) { return v.leader, !v.electing }

func (v *voter) await(now time.Time) {
	v.electing = true
	v.timer.Reset(now)
}

func (v *voter) decide(now time.Time, leader coord.Node) {
	v.leader, v.electing = leader, false
	v.timer.Reset(now)
}

// best is the node of best priority that is up.
func (v *voter) best() coord.Node {
	var n coord.Node
	for !v.Up(n) {
		n++
	}
	return n
}

// overdue reports whether a whole election could have run by now.
func (v *voter) overdue(now time.Time) bool {
	return v.timer.Due(now, time.Duration(v.Size)*v.Patience())
}

// outranked reports whether a better node than the leader has come back, or a
// late announcement has misled us. It first gives our own detector the time to
// learn what the announcer's knew.
func (v *voter) outranked(now time.Time) bool {
	return !v.electing && v.best() < v.leader && v.overdue(now)
}
