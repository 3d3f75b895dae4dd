package cabinet

import (
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"time"

	"go.etcd.io/raft/v3"

	"kairan/board"
	"kairan/coord/detect"
	"kairan/groups"
	"kairan/groups/manager"
	"kairan/groups/record"
	"kairan/groups/wire"
)

// An office is the manager of one term.
type office struct {
	manager *manager.Manager
	term    uint64
	asked   map[groups.Ticket]bool // and not yet answered

	// An answer waits until a majority has shown that nobody else leads, since a
	// laptop that has slept cannot tell by the clock.
	checks  uint64
	answers []heldAnswer
}

type heldAnswer struct {
	groups.Answer
	check uint64
	since detect.Instant
}

// longestCheck is how long an answer waits for a majority, or for this manager's own disk.
const longestCheck = 2 * time.Second

func (c *Cabinet) runOffice(now time.Time) {
	status := c.node.BasicStatus()
	if c.office != nil && (status.RaftState != raft.StateLeader || status.GetTerm() != c.office.term) {
		c.Note(groups.Note{Event: groups.LeadEnded, Term: c.office.term}, "this manager no longer leads")
		c.closeOffice()
	}
	if c.office == nil && !c.openOffice(status) {
		return
	}
	o := c.office
	output := o.manager.Flush(now)
	if output.Err != nil {
		c.Fail(output.Err)
	}
	if len(output.Save) > 0 && !c.propose(output) {
		c.closeOffice()
		return
	}
	for _, note := range output.Notes {
		note.Term = o.term
		c.Note(note, "%s", note.Sentence)
	}
	for _, letter := range output.Letters {
		letter.Message.Reign = &wire.Reign{Lineage: uint64(c.mandate.Lineage), Term: o.term}
		c.Send(letter.To, letter.Message)
	}
	c.holdAnswers(output.Answers)
}

func (c *Cabinet) holdAnswers(answers []groups.Answer) {
	o, at := c.office, c.clock.At()
	for len(o.answers) > 0 && at-o.answers[0].since > longestCheck {
		delete(o.asked, o.answers[0].Ticket)
		c.turnAway(o.answers[0].Ticket)
		o.answers = o.answers[1:]
	}
	held := len(o.answers)
	for _, answer := range answers {
		if errors.Is(answer.Response.Err(), board.ErrBusy) { // which says nothing that could be out of date
			c.release(answer)
		} else {
			o.answers = append(o.answers, heldAnswer{answer, o.checks + 1, at})
		}
	}
	if len(o.answers) > held {
		o.checks++
		c.node.ReadIndex(binary.BigEndian.AppendUint64(nil, o.checks))
	}
}

func (c *Cabinet) release(answer groups.Answer) {
	delete(c.office.asked, answer.Ticket)
	answer.Response.Leader = c.self[:]
	c.Answer(answer.Ticket, answer.Response)
}

// openOffice loads a manager once the disk has the records as of the whole log.
func (c *Cabinet) openOffice(status raft.BasicStatus) (opened bool) {
	applied := c.minutes.stored.GetApplied()
	if status.RaftState != raft.StateLeader || status.LeadTransferee != 0 || c.unsaved != nil || c.node.HasReady() ||
		applied.GetTerm() != status.GetTerm() || applied.GetIndex() != c.minutes.last() {
		return false
	}
	if c.minutes.save(); !c.Durable(c.LastWrite()) {
		return false
	}
	mandate, err := manager.MandateOn(c.config.Disk, c.config.Network)
	if c.Heed(mandate); err == nil && !mandate.Has(c.self) {
		return false
	}
	var loaded *manager.Manager
	if err == nil {
		loaded, err = manager.Load(manager.Config{
			Network: c.config.Network, Key: c.config.Key, Name: c.config.Name, Store: c.config.Archive, Disk: c.config.Disk, Clock: c.clock,
		})
	}
	if err != nil {
		c.Fail(err)
		return false
	}
	c.office = &office{manager: loaded, term: status.GetTerm(), asked: map[groups.Ticket]bool{}}
	if len(mandate.Managers) > 1 {
		c.Note(groups.Note{Event: groups.LeadTaken, Term: status.GetTerm()}, "this manager now leads, in term %d", status.GetTerm())
	}
	c.showSeats()
	return true
}

// closeOffice sends those who were waiting to the next leader, which knows what
// has become of their requests.
func (c *Cabinet) closeOffice() {
	if o := c.office; o != nil {
		c.office = nil
		for _, ticket := range slices.Sorted(maps.Keys(o.asked)) {
			c.turnAway(ticket)
		}
	}
}

// propose puts a write in the log, in pieces that each fit a message.
func (c *Cabinet) propose(output groups.Output) (accepted bool) {
	writ, size := &record.Writ{First: true}, 0
	for i, change := range output.Save {
		writ.Changes = append(writ.Changes, &record.Change{Key: change.Key, Value: change.Value})
		writ.Last, writ.Write = i == len(output.Save)-1, uint64(output.Write)
		size += len(change.Key) + len(change.Value)
		if writ.GetLast() || size >= maxMessageBytes {
			if c.node.Propose(board.Encode(writ)) != nil {
				return false
			}
			writ, size = &record.Writ{}, 0
		}
	}
	return true
}

func (c *Cabinet) confirmLeadership(checks []raft.ReadState) {
	o := c.office
	for _, check := range checks {
		for len(o.answers) > 0 && o.answers[0].check <= binary.BigEndian.Uint64(check.RequestCtx) {
			c.release(o.answers[0].Answer)
			o.answers = o.answers[1:]
		}
	}
}
