// Package mutex lets the nodes of a group take turns, by the Ricart–Agrawala,
// the token ring or the centralized algorithm.
//
// A holder may hold for as long as it likes: only Down takes a lock away. Nodes
// may die at any moment, and may come back with a blank instance whether or not
// they were ever Down. While Down is truthful, all three promise this:
//
//   - There is never more than one live holder.
//   - Each holder's fence is greater than the last one's, provided that some
//     node has stayed up all along. Fences live in memory only, so a group that
//     has wholly restarted may count from the beginning again.
//
// A wrong Down can make two holders at once, and the ousted one is not told.
// Each constructor says what its fences are worth then. Once Down is right
// again and the nodes have heard from one another, new holders come one at a time.
//
// Besides pacing retries, the time of day gives each question a serial that the
// node's earlier lives did not use. For that, two lives of one node must not be
// told the same nanosecond; the clock need not be right or even run forwards.
package mutex

import (
	"time"

	"kairan/coord"
)

// Fence grows from one holder to the next, so that a guarded write can refuse
// an ousted holder. It is never 0.
type Fence uint64

// Mutex is one node's part in a lock that the group shares.
type Mutex interface {
	// Acquire asks for the lock, and does nothing if it is asked for or held.
	Acquire(now time.Time)
	// Release gives the lock up, or withdraws the request for it.
	Release(now time.Time)
	// Held reports whether this node has the lock. Any call may bring it, and
	// only Release ends it.
	Held() (Fence, bool)
	// Receive takes a message from another node.
	Receive(now time.Time, from coord.Node, m coord.Message)
	// Tick is to be called often, and after every change of Down.
	Tick(now time.Time)
}

const (
	hello   coord.Kind = iota + 1 // I am blank: what is the logical time?
	welcome                       // this is
	claim                         // a new generation begins: let the old ones die
	promise                       // I hold nothing, and know of nothing later than this
	request                       // may I enter?
	grant                         // you may
	release                       // I have left, or do not want to enter
	offer                         // the token is coming
	ready                         // address it to this life of mine
	token                         // here it is
	busy                          // the token is not lost: I am using it
)
