package manager

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"time"

	"kairan/board"
	"kairan/groups/wire"
)

// What moderators may look up about members and their invites.

const invitesPerPage = 2000

// identify returns the certificate of the one member that a name fits.
func (m *Manager) identify(from board.Caller, name string) (*wire.Response, error) {
	if err := m.moderatorsOnly(from, "act on a member"); err != nil {
		return nil, err
	}
	var found []board.Seal
	fits := func(peer board.PeerID) bool {
		return len(name) >= board.ShortPeerLength && strings.HasSuffix(peer.String(), name)
	}
	for author, certificate := range m.authors {
		if author.String() == name || slices.ContainsFunc(m.peersOf(author), fits) {
			found = append(found, certificate.Seal)
		}
	}
	switch {
	case len(found) == 0:
		return nil, board.Errorf(board.ErrNotFound, "no member is called %.60q", name).WithHint("give the ID that `kairan read` shows beside a post, such as ID:%s; that of an imported post is no member's", from.Certificate.Author)
	case len(found) > 1:
		return nil, board.Errorf(board.ErrAmbiguous, "%.60q names more than one member", name).WithHint("give more of the peer's ID")
	}
	return &wire.Response{Kind: &wire.Response_Certificate{Certificate: found[0]}}, nil
}

// peersOf returns the peers of all an author's devices.
func (s *state) peersOf(author board.AuthorID) []board.PeerID {
	return append([]board.PeerID{s.authors[author].Peer}, s.devices[author]...)
}

// recognise returns a caller with the rights that they really have. A removed manager's
// key still seals, so the owner is whoever a manager has called so while in office.
func (m *Manager) recognise(from board.Caller) board.Caller {
	if claim := from.Certificate; claim.Owner && !m.owners[claim.Author] {
		if from.Certificate.Owner = m.mandate.Has(claim.Seal.Sealer()); from.Certificate.Owner {
			m.commitCertificate(claim)
		}
	}
	return from
}

// readmit enters a peer that has joined since the backup, so that the owner can name it.
func (m *Manager) readmit(certificate board.Certificate) {
	if _, known := m.authors[certificate.Author]; !known && !certificate.Owner && m.mandate.Generation > 0 {
		m.commitCertificate(certificate)
	}
}

func (m *Manager) listInvites(now time.Time, from board.Caller, list *wire.ListInvites) (*wire.Response, error) {
	if err := m.moderatorsOnly(from, "see the invites"); err != nil {
		return nil, err
	}
	page := &wire.Invites{}
	for _, id := range slices.SortedFunc(maps.Keys(m.invites), func(a, b board.InviteID) int { return bytes.Compare(a[:], b[:]) }) {
		if bytes.Compare(id[:], list.GetAfter()) > 0 && len(page.GetInvites()) < invitesPerPage {
			invite := m.invites[id]
			page.Invites = append(page.Invites, &wire.InviteTerms{
				Id: id[:], Uses: invite.uses, Joined: m.joined[id], ExpiresMs: invite.expires.UnixMilli(), State: string(m.inviteState(now, id)),
			})
		}
	}
	return &wire.Response{Kind: &wire.Response_Invites{Invites: page}}, nil
}

func (m *Manager) inviteState(now time.Time, id board.InviteID) board.InviteState {
	switch invite := m.invites[id]; {
	case m.docket.InForce(board.Act{Kind: board.ActRevoke, Invite: id}) != nil:
		return board.InviteRevoked
	case !now.Before(invite.expires):
		return board.InviteExpired
	case invite.uses != 0 && m.joined[id] >= invite.uses:
		return board.InviteUsedUp
	default:
		return board.InviteOpen
	}
}
