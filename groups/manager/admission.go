package manager

import (
	"time"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/record"
	"kairan/groups/wire"
)

const (
	maxInvites = 100_000
	maxAuthors = 1_000_000
)

type invite struct {
	uses       uint32 // 0 for any number
	expires    time.Time
	generation board.Generation
}

func (m *Manager) addInvite(now time.Time, from board.Caller, add *wire.AddInvite) error {
	if err := ownerOnly(from, "invite people"); err != nil {
		return err
	}
	if len(m.invites) >= maxInvites {
		return board.Errorf(board.ErrFull, "the network has made %d invites, which is the limit", maxInvites)
	}
	m.commit(&record.Command{Kind: &record.Command_Invite{Invite: &record.Invite{
		Id:         add.GetId(),
		Uses:       add.GetUses(),
		ExpiresMs:  now.UnixMilli() + add.GetLifetimeMs(),
		Generation: uint32(m.mandate.Generation),
	}}})
	m.Note(groups.Note{Event: groups.InviteMade}, "the owner made an invite that lasts %v", time.Duration(add.GetLifetimeMs())*time.Millisecond)
	return nil
}

// join certifies a newcomer. Asking again gets the same certificate, and does
// not use the invite up.
func (m *Manager) join(now time.Time, peer board.PeerID, join *wire.Join) (*wire.Response, error) {
	authority, author := m.authority, board.From[board.AuthorID](join.GetAuthor())
	if !board.Delegated(authority.Network, author, peer, join.GetProof()) {
		return nil, board.Errorf(board.ErrDenied, "the request to join was not signed for this network")
	}
	if err := m.docket.CheckMember(author, peer); err != nil {
		return nil, err
	}
	certificate, known := m.authors[author]
	if !known || certificate.Peer != peer {
		id := board.From[board.InviteSecret](join.GetSecret()).ID()
		if err := m.checkInvite(now, id); err != nil {
			return nil, err
		}
		certificate = authority.Certify(board.Certificate{Author: author, Peer: peer, Invite: id, JoinedMs: now.UnixMilli()})
		m.commitCertificate(certificate)
		m.Note(groups.Note{Event: groups.AuthorJoined, Author: author, Peer: peer}, "ID:%s joined, with peer %s", author, peer.Short())
	}
	return m.withAtlas(m.welcome(certificate), 0), nil
}

func (m *Manager) checkInvite(now time.Time, id board.InviteID) error {
	refuse := func(why string) error {
		return board.Errorf(board.ErrDenied, "the invite %s", why).WithHint("ask the network's owner for a new one")
	}
	invite, ok := m.invites[id]
	switch state := m.inviteState(now, id); {
	case state == board.InviteRevoked:
		return refuse("has been revoked")
	case !ok && m.mandate.Generation > 0:
		return refuse("is not in the backup that the manager was restored from")
	case !ok:
		return refuse("is not one of this network's")
	case state == board.InviteExpired:
		return refuse("has expired")
	case state == board.InviteUsedUp:
		return refuse("has been used up")
	case len(m.authors) >= maxAuthors:
		return board.Errorf(board.ErrFull, "the network has %d members, which is the limit", maxAuthors)
	case invite.generation < m.mandate.Generation:
		return m.checkDocket()
	default:
		return nil
	}
}

func (m *Manager) welcome(certificate board.Certificate) *wire.Response {
	return &wire.Response{Kind: &wire.Response_Welcome{Welcome: &wire.Welcome{Name: m.config.Name, Certificate: certificate.Seal}}}
}

func (m *Manager) commitCertificate(certificate board.Certificate) {
	m.commit(&record.Command{Kind: &record.Command_Certificate{Certificate: certificate.Seal}})
}

func (s *state) certify(seal board.Seal) (key []byte, err error) {
	certificate, err := board.OpenCertificate(board.Stored{}, seal)
	if err != nil {
		return nil, err
	}
	s.authors[certificate.Author] = certificate
	if certificate.Owner {
		s.owners[certificate.Author] = true
		return logKey('w', certificate.Author[:]), nil
	}
	s.joined[certificate.Invite]++
	return logKey('c', certificate.Author[:]), nil
}
