package peer

import (
	"context"
	"slices"
	"time"

	"kairan/board"
	"kairan/groups/home"
	"kairan/p2p"
)

// The address book is saved every second while there is news, and less often as it fills.
const (
	noteEvery      = time.Second
	notePerContact = 50 * time.Millisecond
	quietNotes     = 30 // go by without news, in which a peer may yet have changed its address
)

// keepAddresses keeps the home's address book and the host up to date with one
// another, until ctx ends and once more then. Book is what the host began with.
func (p *Peer) keepAddresses(ctx context.Context, h home.Home, book []board.Contact) {
	var (
		news    uint64
		written time.Time
	)
	for warned, quiet := false, 0; ; quiet++ {
		closing := board.Sleep(ctx, noteEvery+time.Duration(len(book))*notePerContact) != nil
		if latest := p.host.News(); latest != news || closing {
			news, quiet = latest, 0
		}
		// A peer's addresses come a moment after the news of it.
		if quiet%quietNotes <= 1 {
			err := noteAddresses(h, p.host)
			if err != nil && !warned {
				p.log.Warn("cannot save the addresses of other peers", "cause", err)
			}
			warned = err != nil
		}
		if closing {
			return
		}
		// The host is thus told of a new invite, and keeps a new address for good.
		if changed := h.ContactsChanged(); !changed.Equal(written) || quiet%quietNotes == 0 {
			book, written = p.learnChanges(book, h.Contacts()), changed
		}
	}
}

func (p *Peer) learnChanges(before, book []board.Contact) []board.Contact {
	for _, contact := range slices.Backward(book) {
		same := func(old board.Contact) bool {
			return old.Peer == contact.Peer && slices.Equal(old.Addresses, contact.Addresses)
		}
		if !slices.ContainsFunc(before, same) {
			p.host.Learn(contact)
		}
	}
	return book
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
