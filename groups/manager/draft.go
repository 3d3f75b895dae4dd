package manager

import (
	"fmt"
	"slices"

	"kairan/board"
)

// A draft is a group's next member list, and why it differs from the last.
// Joining members always stand last, so whoever comes first is full.
type draft struct {
	members []board.Member
	reasons []string
}

func (d *draft) because(format string, args ...any) {
	d.reasons = append(d.reasons, fmt.Sprintf(format, args...))
}

func (d *draft) has(peer board.PeerID) bool { return hasPeer(d.members, peer) }

func (d *draft) add(member board.Member, why string) {
	member.Joining = true
	d.members = append(d.members, member)
	d.because("%s %s", member.Peer.Short(), why)
}

func (d *draft) drop(member board.Member, why string) {
	d.members = without(d.members, isPeer(member.Peer))
	d.because("%s %s", member.Peer.Short(), why)
}

// promote counts as full the joining members that hold everything.
func (d *draft) promote(holdsAll func(board.Member) bool) {
	for i := range d.members {
		if member := &d.members[i]; member.Joining && holdsAll(*member) {
			member.Joining = false
			d.because("%s holds everything", member.Peer.Short())
		}
	}
	d.members = append(without(d.members, isJoining), without(d.members, isFull)...)
}

// lead puts a full member first.
func (d *draft) lead(peer board.PeerID) {
	if at := slices.IndexFunc(d.members, isPeer(peer)); at >= 0 && !d.members[at].Joining {
		d.members = append([]board.Member{d.members[at]}, without(d.members, isPeer(peer))...)
		d.because("%s was elected", peer.Short())
	}
}
