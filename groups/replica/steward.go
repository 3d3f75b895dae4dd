package replica

import (
	"slices"
	"time"

	"kairan/board"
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

// Doubt reports that [Fill] could not read the posts for a request.
func (r *Replica) Doubt(request *wire.Request, err error) {
	// The thread may simply have been deleted here since the page was granted.
	if m := r.member(board.GroupID(request.GetGroup())); m != nil && (m.isFull() || m.isArchive()) {
		if tip := m.tipOf(request.GetRead().ThreadID()); m.owns(tip) {
			_ = r.noteDamage(err) // Fill has refused the reader
		}
	}
}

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
// so why the peer could not hand over. The manager's own peer never does, since
// it serves only where nobody else can.
func (r *Replica) HasLeft() (left bool, err error) {
	serving := slices.IndexFunc(r.members, func(m *member) bool { return m.place() >= 0 })
	if serving >= 0 && r.abandoned {
		err = board.Errorf(board.ErrUnreachable, "the manager is away, so group %d takes no posts until it or this peer is back", r.members[serving].group)
	}
	return r.leaving && (serving < 0 || r.keepsArchive() || err != nil), err
}
