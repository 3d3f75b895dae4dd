package board

import (
	"time"

	"kairan/board/boardpb"
)

// Ownership is 1 for a new thread, and rises with each move. Of two placements,
// the one with the higher is the newer.
type Ownership uint32

// Next returns the number for a move. It leaps after a restore, since a home may
// have been told of a move that the restore has undone.
func (o Ownership) Next(generation Generation) Ownership {
	const movesPerGeneration = 1 << 24
	return max(o, Ownership(generation)*movesPerGeneration) + 1
}

// A Placement is a manager's word on a thread's alias and group. The manager signs
// the thread's ID, and the title travels beside the signature, so whoever holds a
// placement can put a ruling in the title's place.
type Placement struct {
	Thread    // without title and nonce, once those are deleted
	Alias     Alias
	Group     GroupID
	Ownership Ownership
	// Continues is the thread of the same board that this one carries on, or 0.
	Continues ThreadKey
	Started   time.Time
	Imported  bool // its author had the right to import it, and did
	Erasure   Seal // the ruling that has deleted the title, if any
	Deleted   bool // it has deleted the whole thread
	Seal      Seal

	id ThreadID
}

// ID names the thread, also when its title is gone.
func (p Placement) ID() ThreadID {
	if p.id == (ThreadID{}) {
		return p.Thread.ID()
	}
	return p.id
}

// Place seals a placement.
func (a Authority) Place(p Placement) Placement {
	p.id, p.Started = p.ID(), timeOf(millisOf(p.Started))
	p.Seal = a.seal(&boardpb.Placement{
		Thread:    p.id[:],
		Author:    p.Author[:],
		Board:     string(p.Alias.Board),
		Key:       int64(p.Alias.Key),
		Group:     uint32(p.Group),
		Continues: int64(p.Continues),
		Ownership: uint32(p.Ownership),
		StartedMs: millisOf(p.Started),
		Imported:  p.Imported,
	})
	return p.dress()
}

// dress makes the seal carry the title, or else the ruling that has deleted it.
func (p Placement) dress() Placement {
	wrapper := bareWrapper(p.Seal)
	if wrapper.Erasure = p.Erasure; p.Erasure == nil {
		wrapper.Title, wrapper.Nonce = p.Title, p.Nonce[:]
	}
	p.Seal = Encode(wrapper)
	return p
}

// Bare returns a placement's seal with neither title nor ruling. That is the same
// before and after a deletion, and enough for [OpenPointer].
func (s Seal) Bare() Seal {
	if s == nil {
		return nil
	}
	return Encode(bareWrapper(s))
}

func bareWrapper(seal Seal) *boardpb.Seal {
	var wrapper boardpb.Seal
	_ = Decode(seal, &wrapper) // what does not decode does not open either
	return &boardpb.Seal{Record: wrapper.GetRecord(), Manager: wrapper.GetManager(), Signature: wrapper.GetSignature(), Warrant: wrapper.GetWarrant()}
}

// Under returns the placement as a ruling leaves it, and whether that differs. It takes nil.
func (p Placement) Under(ruling *Ruling) (_ Placement, changed bool) {
	if p.Seal == nil || p.Deleted || !ruling.DeletesTitle(p) || (p.Erasure != nil && ruling.Kind != ActDeleteThread) {
		return p, false
	}
	p.Title, p.Nonce, p.Erasure, p.Deleted = "", Nonce{}, ruling.Seal, ruling.Kind == ActDeleteThread
	return p.dress(), true
}

// OpenPointer reads a sealed placement for all but its title.
func OpenPointer(opener Opener, seal Seal) (Placement, error) {
	var record boardpb.Placement
	if err := opener.open(seal, &record); err != nil {
		return Placement{}, err
	}
	return Placement{
		Thread:    Thread{Author: From[AuthorID](record.GetAuthor())},
		Alias:     Alias{Board: Name(record.GetBoard()), Key: ThreadKey(record.GetKey())},
		Group:     GroupID(record.GetGroup()),
		Continues: ThreadKey(record.GetContinues()),
		Ownership: Ownership(record.GetOwnership()),
		Started:   timeOf(record.GetStartedMs()),
		Imported:  record.GetImported(),
		Seal:      seal,
		id:        From[ThreadID](record.GetThread()),
	}, nil
}

// OpenPlacement reads a sealed placement, which must have the thread's own title or
// a ruling that deletes it.
func OpenPlacement(opener Opener, seal Seal) (Placement, error) {
	p, err := OpenPointer(opener, seal)
	if err != nil {
		return Placement{}, err
	}
	var wrapper boardpb.Seal
	_ = Decode(seal, &wrapper) // it just did
	if wrapper.GetErasure() != nil {
		ruling, _ := OpenRuling(opener, wrapper.GetErasure()) // one that does not open deletes nothing
		if untitled, deleted := p.Under(ruling); deleted {
			return untitled, nil
		}
	} else if p.Title, p.Nonce = wrapper.GetTitle(), From[Nonce](wrapper.GetNonce()); p.Thread.ID() == p.id {
		return p, nil
	}
	return Placement{}, Errorf(ErrDenied, "the title of %s was changed, or deleted without a signed act", p.Alias)
}

// Predecessor returns the thread that this one carries on, or the zero alias.
func (p Placement) Predecessor() Alias {
	if p.Continues == 0 {
		return Alias{}
	}
	return Alias{Board: p.Alias.Board, Key: p.Continues}
}
