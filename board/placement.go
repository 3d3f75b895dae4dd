package board

import "kairan/board/boardpb"

// Ownership counts the groups that have held a thread, from 1. Of two
// placements, the one with the higher is the newer.
type Ownership uint32

// A Placement is a manager's word on a thread's alias and group.
type Placement struct {
	Thread
	Alias     Alias
	Group     GroupID
	Ownership Ownership
	// Continues is the thread of the same board that this one carries on, or 0.
	Continues ThreadKey
	Seal      Seal
}

// Place seals a placement.
func (a Authority) Place(p Placement) Placement {
	p.Seal = a.seal(&boardpb.Placement{
		Thread:    p.Proto(),
		Board:     string(p.Alias.Board),
		Key:       int64(p.Alias.Key),
		Group:     uint32(p.Group),
		Continues: int64(p.Continues),
		Ownership: uint32(p.Ownership),
	})
	return p
}

// OpenPlacement reads a sealed placement.
func OpenPlacement(opener Opener, seal Seal) (Placement, error) {
	var record boardpb.Placement
	if err := opener.open(seal, &record); err != nil {
		return Placement{}, err
	}
	return Placement{
		Thread:    ThreadFrom(record.GetThread()),
		Alias:     Alias{Board: Name(record.GetBoard()), Key: ThreadKey(record.GetKey())},
		Group:     GroupID(record.GetGroup()),
		Continues: ThreadKey(record.GetContinues()),
		Ownership: Ownership(record.GetOwnership()),
		Seal:      seal,
	}, nil
}

// Predecessor returns the thread that this one carries on, or the zero alias.
func (p Placement) Predecessor() Alias {
	if p.Continues == 0 {
		return Alias{}
	}
	return Alias{Board: p.Alias.Board, Key: p.Continues}
}
