package replica

import (
	"slices"
	"time"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/wire"
)

// What a replica's driver tells it, and asks it, beyond [groups.Machine].

// Echo answers the manager's probe. The driver does that beside the machine, so
// that a peer which is only busy is not taken for dead.
func Echo(store board.StoreID, probe *wire.Ping) *wire.Message {
	return &wire.Message{Kind: &wire.Message_Echo{Echo: &wire.Echo{Sent: probe.GetSent(), Store: store[:]}}}
}

// SetDiskRoom says how many more bytes the disk can safely take.
func (r *Replica) SetDiskRoom(bytes int64) { r.diskRoom = bytes }

// SetNap says how much longer than [groups.TickInterval] the ticks are apart.
func (r *Replica) SetNap(nap time.Duration) { r.clock.Nap = nap }

// Doubt reports that [Fill] could not read the posts for a request.
func (r *Replica) Doubt(request *wire.Request, err error) {
	// The thread may simply have been deleted here since the page was granted.
	if m := r.member(board.GroupID(request.GetGroup())); m != nil && (m.isFull() || m.isArchive()) {
		if tip := m.tipOf(request.GetRead().ThreadID()); m.owns(tip) {
			_ = r.noteDamage(err) // Fill has refused the reader
		}
	}
}

// Damaged reports whether the store has failed a check.
func (r *Replica) Damaged() bool { return r.damage != nil }

// WantsNewStore reports whether the store is damaged and no longer needed.
func (r *Replica) WantsNewStore() bool {
	return r.damage != nil && !slices.ContainsFunc(r.members, func(m *member) bool { return m.place() >= 0 || m.tip().seq > 0 })
}

// MayDiscardOldStores reports whether the manager has said that no group needs
// any store of this peer's but the present one.
func (r *Replica) MayDiscardOldStores() bool { return r.spare }

// Leave starts to hand the peer's place to others. It keeps its data, so that
// on its return it need fetch only what it has missed.
func (r *Replica) Leave() {
	r.leaving, r.reporter.sent = true, time.Time{}
}

// HasLeft reports whether there is nothing more to wait for after Leave, and if
// so why the peer could not hand over. A sole manager's own peer never does, since
// it serves only where nobody else can.
func (r *Replica) HasLeft() (left bool, err error) {
	serving, managers := slices.IndexFunc(r.members, func(m *member) bool { return m.place() >= 0 }), len(r.atlas.mandate.Managers)
	if serving >= 0 && managers-len(r.undialled) < board.Majority(managers) {
		err = board.Errorf(board.ErrUnreachable, "the manager is away, so group %d takes no posts until it or this peer is back", r.members[serving].group)
	}
	return r.leaving && (serving < 0 || r.atlas.mandate.HasOnly(r.self) || err != nil), err
}

// Mandate returns the newest that the replica knows.
func (r *Replica) Mandate() board.Mandate { return r.atlas.mandate }

// Heed takes a mandate that the peer has come by otherwise.
func (r *Replica) Heed(mandate board.Mandate) {
	if mandate.Supersedes(r.atlas.mandate.Edition) {
		r.learnMandate(r.self, mandate.Seal)
	}
}

// Orphaned reports whether no manager has been heard for some reports.
func (r *Replica) Orphaned() bool { return r.clock.At()-r.atlas.heard > 2*groups.ReportInterval }

// Checkpoint has the store say how much is confirmed, and returns that write. A
// copy of the store that is made once it is [groups.Effects.Durable] shows all of that.
func (r *Replica) Checkpoint() groups.WriteID {
	for _, m := range r.members {
		m.saveCheckpoint(m.roster)
	}
	return r.LastWrite()
}
