package manager

import (
	"slices"
	"time"

	"kairan/board"
	"kairan/coord/detect"
	"kairan/groups"
	"kairan/groups/wire"
)

// longestWithheld is how long the manager waits for its own disk.
const longestWithheld = 2500 * time.Millisecond

var errCannotSave = board.Errorf(board.ErrBusy, "the manager cannot save its records").WithHint("ask the owner whether its disk is full")

// withheld is something to say once the state that it speaks of is durable.
type withheld struct {
	write groups.WriteID
	since detect.Instant
	say   func(saved bool)
}

func (m *Manager) withhold(say func(saved bool)) {
	m.withheld = append(m.withheld, withheld{write: m.LastWrite(), since: m.census.At(), say: say})
}

func (m *Manager) reply(ticket groups.Ticket, response *wire.Response, err error) {
	m.withhold(func(saved bool) {
		if !saved {
			err = errCannotSave
		}
		if err != nil {
			response = wire.Refusal(err)
		}
		m.Answer(ticket, response)
	})
}

// tell may drop the message, which the peer's next report will call for again.
func (m *Manager) tell(peer board.PeerID, message *wire.Message) {
	m.withhold(func(saved bool) {
		if saved {
			m.Send(peer, message)
		}
	})
}

func (m *Manager) speak() {
	m.withheld = slices.DeleteFunc(m.withheld, func(w withheld) bool {
		due := m.Durable(w.write) || m.census.At()-w.since > longestWithheld
		if due {
			w.say(m.Durable(w.write))
		}
		return due
	})
}

// holdNotes keeps notes back until their write is committed, however long that
// takes, so that the log claims no change that the next leader will not have.
func (m *Manager) holdNotes(output groups.Output) groups.Output {
	if len(output.Notes) > 0 {
		m.untold, output.Notes = append(m.untold, groups.Output{Write: output.Write, Notes: output.Notes}), nil
	}
	for ; len(m.untold) > 0 && m.Durable(m.untold[0].Write); m.untold = m.untold[1:] {
		output.Notes = append(output.Notes, m.untold[0].Notes...)
	}
	return output
}
