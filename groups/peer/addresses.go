package peer

import (
	"context"
	"slices"
	"time"

	"kairan/board"
	"kairan/groups/home"
	"kairan/p2p"
)

// The address book is saved every second, and less often as it fills.
const (
	noteEvery      = time.Second
	notePerContact = 50 * time.Millisecond
)

// keepAddresses keeps the home's address book and the host up to date with one
// another, until ctx ends and once more then. Book is what the host began with.
func (p *Peer) keepAddresses(ctx context.Context, h home.Home, book []board.Contact) {
	for warned := false; ; {
		closing := board.Sleep(ctx, noteEvery+time.Duration(len(book))*notePerContact) != nil
		err := noteAddresses(h, p.host)
		if err != nil && !warned {
			p.log.Warn("cannot save the addresses of other peers", "cause", err)
		}
		if warned = err != nil; closing {
			return
		}
		// The host is thus told of a new invite, and keeps a new address for good.
		before := book
		book = h.Contacts()
		for _, contact := range slices.Backward(book) {
			same := func(old board.Contact) bool {
				return old.Peer == contact.Peer && slices.Equal(old.Addresses, contact.Addresses)
			}
			if !slices.ContainsFunc(before, same) {
				p.host.Learn(contact)
			}
		}
	}
}

// Learn tells the peer where others are.
func (p *Peer) Learn(contacts []board.Contact) {
	for _, contact := range contacts {
		p.host.Learn(contact)
	}
}

// noteAddresses adds what a host knows to the address book.
func noteAddresses(h home.Home, host *p2p.Host, invited ...board.Contact) error {
	return h.NoteContacts(home.Sightings{Met: append(host.Met(), invited...), Heard: host.Heard(), Managers: host.Managers()})
}

// noteInvite adds a new invite's peers to the address book of an old member.
func noteInvite(h home.Home, membership home.Membership, invite board.Invite) error {
	seen := home.Sightings{Met: append([]board.Contact{invite.Manager}, invite.Others...)}
	seen.Managers = membership.Mandate.Managers
	return h.NoteContacts(seen)
}
