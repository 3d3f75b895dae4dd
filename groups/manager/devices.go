package manager

import (
	"slices"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/record"
	"kairan/groups/wire"
)

// maxDevices bounds the peers that an author adds, each of which may volunteer
// without an invite.
const maxDevices = 16

// addDevice certifies the calling peer for the author whose pass it has shown.
func (m *Manager) addDevice(from board.Caller) (*wire.Response, error) {
	certificate := from.Certificate
	certificate.Peer = from.Peer
	certificate = m.authority.Certify(certificate)
	switch author := certificate.Author; {
	case slices.Contains(m.devices[author], from.Peer): // this is a retry
	case len(m.devices[author]) >= maxDevices:
		return nil, board.Errorf(board.ErrFull, "ID:%s has been imported on %d devices, which is the limit", author, maxDevices).
			WithHint("move the home of a device that you no longer use to this one, or join with an invite as somebody new")
	default:
		m.commit(&record.Command{Kind: &record.Command_Device{Device: certificate.Seal}})
		m.Note(groups.Note{Event: groups.AuthorJoined, Author: author, Peer: from.Peer}, "ID:%s added a device, with peer %s", author, from.Peer.Short())
	}
	return m.welcome(certificate), nil
}

func (s *state) certifyDevice(seal board.Seal) (key []byte, err error) {
	certificate, err := board.OpenCertificate(board.Stored{}, seal)
	if err != nil {
		return nil, err
	}
	s.devices[certificate.Author] = append(s.devices[certificate.Author], certificate.Peer)
	return logKey('D', slices.Concat(certificate.Author[:], certificate.Peer[:])), nil
}
