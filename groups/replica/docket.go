package replica

import (
	"encoding/binary"
	"slices"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/wire"
)

// rulingPrefix starts the key of each ruling, which ends in its place in the order
// in which this peer has learned them.
var rulingPrefix = []byte{'r'}

func rulingKey(index int) []byte {
	return binary.BigEndian.AppendUint32(slices.Clone(rulingPrefix), uint32(index))
}

func (r *Replica) loadDocket() error {
	return groups.Each(r.Disk, rulingPrefix, func(value []byte) error {
		if ruling, err := board.OpenRuling(board.Stored{}, slices.Clone(value)); err != nil || !r.docket.Add(ruling) {
			return board.Errorf(board.ErrDamaged, "the store's copy of the log of moderation cannot be read")
		}
		return nil
	})
}

// Docket returns the rulings that this peer has. It is not to be changed.
func (r *Replica) Docket() *groups.Docket { return &r.docket }

// LearnRulings takes those of a page that are news, up to the first that fails its checks.
func (r *Replica) LearnRulings(page *wire.Docket) (learned bool) {
	for _, seal := range page.GetRulings() {
		ruling, err := r.docket.Next(r.Network, seal)
		if err != nil {
			break
		} else if ruling == nil {
			continue
		}
		r.Save().Put(rulingKey(len(r.docket.Rulings())), seal)
		if learned = r.docket.Add(ruling); ruling.Kind.Erases() {
			r.noteRedaction() // the files may have text that the store no longer shows
		}
		r.redactRoom, r.owesWord = redactSlice, true
	}
	return learned
}

// compareDockets carries on an exchange with the leader for as long as either has
// rulings that the other lacks. Each assignment starts it again.
func (r *Replica) compareDockets(theirs []*wire.Volume) {
	if page := r.docket.Page(theirs); len(page.GetRulings()) > 0 || r.docket.Lacks(theirs) {
		r.Send(r.atlas.leader, page.Message())
	}
}

func (r *Replica) hearDocket(page *wire.Docket) {
	// A page that teaches nothing must not call for itself again.
	if r.LearnRulings(page) || len(page.GetRulings()) == 0 {
		r.compareDockets(page.GetHas())
	}
}

// tellEnforced lets the manager answer the moderator who is waiting.
func (r *Replica) tellEnforced() {
	if r.owesWord && r.Enforced() {
		r.owesWord = false
		r.Send(r.atlas.leader, (&wire.Docket{Has: r.docket.Has(), Enforced: true}).Message())
	}
}

// MayLackRulings reports whether this is a restored manager's archive, and some
// group has yet to tell it what has happened since the backup.
func (r *Replica) MayLackRulings() bool {
	return r.keepsArchive() && slices.ContainsFunc(r.members, func(m *member) bool {
		return m.roster.Epoch.Generation() < r.atlas.mandate.Generation && !m.roster.Closed
	})
}
