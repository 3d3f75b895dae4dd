package manager

import (
	"slices"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/record"
	"kairan/groups/wire"
)

// So many accusations wait for their trial, in all and from one author.
const (
	maxAccusations     = 256
	maxAccusationsEach = 4
)

const maxAccusationBytes = 512

// An accusation is a client's word, which decides nothing.
type accusation struct {
	*wire.Accusation
	by board.AuthorID
}

func (m *Manager) accuse(from board.Caller, heard *wire.Accusation) error {
	accused, by, waiting := board.From[board.PeerID](heard.GetPeer()), from.Certificate.Author, 0
	for _, other := range m.accusations {
		if other.by == by {
			waiting++
		}
	}
	switch {
	case m.liars[accused] || m.mandate.Has(accused) || m.aliases[board.Alias{Board: board.Name(heard.GetBoard()), Key: board.ThreadKey(heard.GetKey())}] == nil:
	case len(board.Encode(heard)) > maxAccusationBytes:
		return board.Errorf(board.ErrInvalid, "an accusation has at most %d bytes", maxAccusationBytes)
	case waiting >= maxAccusationsEach || len(m.accusations) >= maxAccusations:
		return board.Errorf(board.ErrBusy, "the manager has too many accusations to look into")
	default:
		m.accusations = append(m.accusations, accusation{heard, by})
	}
	return nil
}

// NextAccusation takes the oldest off the list, or returns nil. It takes a
// client to look into one, so that is up to the manager's driver.
func (m *Manager) NextAccusation() *wire.Accusation {
	if len(m.accusations) == 0 {
		return nil
	}
	next := m.accusations[0]
	m.accusations = slices.Delete(m.accusations, 0, 1)
	return next.Accusation
}

// condemn bars a peer from serving for good.
func (m *Manager) condemn(from board.Caller, verdict *wire.Verdict) error {
	liar := board.From[board.PeerID](verdict.GetPeer())
	if err := m.ownerOrManager(from, "give a verdict"); err != nil || m.liars[liar] || m.mandate.Has(liar) {
		return err
	}
	m.commit(&record.Command{Kind: &record.Command_Liar{Liar: liar[:]}})
	m.Note(groups.Note{Event: groups.LiarCaught, Peer: liar, Why: verdict.GetLie()},
		"peer %s will serve no more, since it lied about %s", liar.Short(), verdict.GetLie())
	m.accusations = slices.DeleteFunc(m.accusations, func(a accusation) bool { return board.From[board.PeerID](a.GetPeer()) == liar })
	m.reviewDue = true
	return nil
}
