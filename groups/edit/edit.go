// Package edit says what transactions do to threads. It gives package txn's
// values and changes their meaning, for the manager that runs a transaction and
// for the groups that vote on it alike.
package edit

import (
	"time"

	"google.golang.org/protobuf/proto"

	"kairan/board"
	"kairan/coord/txn"
	"kairan/groups"
	"kairan/groups/wire"
)

// Thread returns the object that stands for a thread at a group.
func Thread(group board.GroupID, id board.ThreadID) txn.Object {
	return txn.Object{Site: txn.Site(group), Key: Key(id)}
}

// Key names a thread within its group.
func Key(id board.ThreadID) txn.Key { return txn.Key(id[:]) }

// ThreadOf is the inverse of [Key].
func ThreadOf(key txn.Key) board.ThreadID { return board.From[board.ThreadID]([]byte(key)) }

// Group returns the object that stands for a whole group, which [Tidy] is for.
func Group(group board.GroupID) txn.Object { return txn.Object{Site: txn.Site(group)} }

// Held returns the value of a thread at the group that holds it. At any other,
// its value is empty.
func Held(card *groups.Card) txn.Value {
	return board.Encode(&wire.ThreadState{
		Held:      true,
		Placement: card.Placement.Seal,
		Head:      wire.HeadOf(card.Head),
		UpdatedMs: card.Updated.UnixMilli(),
		Closed:    card.Closed,
		Closing:   card.Closing,
		Successor: card.Successor,
	})
}

// State reads a value. One that is garbled counts as a thread that is not held.
func State(value txn.Value) *wire.ThreadState {
	var state wire.ThreadState
	if board.Decode(value, &state) != nil {
		return &wire.ThreadState{}
	}
	return &state
}

// Found starts a thread, which has no posts as yet.
func Found(placement board.Placement) txn.Change {
	return Arrive(placement, &wire.ThreadState{Head: wire.HeadOf(board.EmptyHead(placement.ID()))})
}

// Arrive makes a group the holder of a thread. The group votes for it only once
// it has exactly the posts that the state names.
func Arrive(placement board.Placement, state *wire.ThreadState) txn.Change {
	settled := proto.CloneOf(state)
	settled.Held, settled.Placement = true, placement.Seal
	return board.Encode(&wire.ThreadChange{Kind: &wire.ThreadChange_Settle{Settle: settled}})
}

// Depart leaves only a pointer to the thread's next holder.
func Depart(placement board.Placement) txn.Change {
	return board.Encode(&wire.ThreadChange{Kind: &wire.ThreadChange_Depart{Depart: placement.Seal}})
}

// Append adds a post.
func Append(post *board.Post, at time.Time, rules board.Rules) txn.Change {
	added := &wire.Append{Thread: post.Thread[:], Post: post.Encode(), TimeMs: at.UnixMilli(), MaxPosts: rules.MaxPosts}
	return board.Encode(&wire.ThreadChange{Kind: &wire.ThreadChange_Append{Append: added}})
}

// Close ends a thread by a ruling.
func Close(closing *board.Ruling) txn.Change {
	return board.Encode(&wire.ThreadChange{Kind: &wire.ThreadChange_Close{Close: &wire.Close{Closing: closing.Seal}}})
}

// Continue ends a thread, and links it to its successor.
func Continue(successor board.Placement) txn.Change {
	return board.Encode(&wire.ThreadChange{Kind: &wire.ThreadChange_Close{Close: &wire.Close{Successor: successor.Seal.Bare()}}})
}

// Vacate changes nothing, but a group votes for it only if it holds no thread.
func Vacate() txn.Change {
	return board.Encode(&wire.ThreadChange{Kind: &wire.ThreadChange_Tidy{Tidy: &wire.Tidy{Vacate: true}}})
}

// Tidy has a group delete all that it has of threads that are not its own.
func Tidy() txn.Change {
	return board.Encode(&wire.ThreadChange{Kind: &wire.ThreadChange_Tidy{Tidy: &wire.Tidy{}}})
}
