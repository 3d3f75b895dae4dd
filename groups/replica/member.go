package replica

import (
	"fmt"
	"slices"
	"time"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/wire"
)

// A role is what a member does with the journal in one epoch.
type role interface {
	receive(now time.Time, from board.PeerID, ring *wire.Ring)
	flush(now time.Time)
	// state is what the manager is waiting to hear.
	state() wire.Holding_State
}

// A member is a peer's part in one group, from one epoch to the next.
type member struct {
	*local
	*journal
	roster      board.Roster
	rosterWrite groups.WriteID
	role        role           // nil while it only keeps the data
	council     *council       // nil unless it acts in the ring
	relayed     []board.PeerID // members that it reaches through the manager
	confirmed   uint64         // batches known to be confirmed; base follows as they become durable
	lapped      time.Time      // when the ring was last known to be whole
	fault       string         // why it refuses the history that it is sent

	awaited uint64 // batches that the manager is waiting for its archive to have

	lookout
	meter      meter
	oldestVote aging
	scrub      scrub
	writers    writers
	readers    []*reader
	readersDue bool // something besides a confirmation may have freed a reader
}

func newMember(peer *local, group board.GroupID) *member {
	return &member{
		local:   peer,
		journal: newJournal(newLedger(peer.Disk, peer.Network, group), &peer.Effects, &peer.docket),
		scrub:   scrub{due: peer.clock.At() + min(peer.ScrubEvery, firstScrub)},
	}
}

// place returns this member's index in the ring, or -1.
func (m *member) place() int {
	if m.roster.Closed || m.roster.Retired || !m.roster.Holds(m.self, m.Store) {
		return -1
	}
	return m.roster.Place(m.self)
}

func (m *member) isFull() bool { return m.place() >= 0 && !m.roster.Members[m.place()].Joining }

// isArchive reports whether this is the manager's copy of a group that still exists.
func (m *member) isArchive() bool { return m.keepsArchive() && !m.roster.Retired }

// hasLostStore reports whether the roster names this peer with another store.
func (m *member) hasLostStore() bool {
	return m.place() < 0 && m.roster.Place(m.self) >= 0 && !m.roster.Closed && !m.roster.Retired
}

// neighbour returns the peer so many places further round the ring.
func (m *member) neighbour(steps int) board.PeerID {
	size := len(m.roster.Members)
	return m.roster.Members[(m.place()+steps+size)%size].Peer
}

// adopt enters a newer epoch. From now on older ones are ignored, and nothing
// is promised in this one until it has been saved.
func (m *member) adopt(roster board.Roster) {
	was := m.place()
	if roster.Closed && roster.Closes == m.roster.Epoch && m.backsUpOnlyCopy(m.roster) {
		m.confirmed = m.tip().seq // only now is it sure that no joiner has carried on without it
		m.confirm(m.confirmed)
	}
	m.roster = roster
	m.saveCheckpoint(roster)
	m.rosterWrite = m.LastWrite()
	m.takePlace(func() role { return openEpoch(m) })
	if m.place() != 0 {
		m.dismissWriters()
	}
	if m.place() != was {
		m.Note(groups.Note{Event: groups.PlaceChanged, Group: m.group, Epoch: roster.Epoch}, "%s", m.describePlace())
	}
	if roster.Retired {
		m.release()
	}
}

// resume takes up the saved epoch again after a restart.
func (m *member) resume(roster board.Roster) {
	m.roster, m.confirmed = roster, m.base.seq
	m.takePlace(func() role { return restarted{} })
}

func (m *member) takePlace(asMain func() role) {
	if recruit, ok := m.role.(*copier); ok && !m.keepsArchive() {
		m.confirmed = recruit.certain() // or it would fetch its last stretch again
	}
	m.role, m.council, m.fault, m.readersDue = nil, nil, "", true
	switch place := m.place(); {
	case place == 0:
		m.role = asMain()
	case place > 0:
		m.role = newSub(m)
	case m.isArchive():
		m.role = newCopier(m)
	}
	if m.place() >= 0 && m.role != (restarted{}) {
		m.council = newCouncil(m)
	}
	m.watchRing()
}

// restarted is a main that may have passed on what it never synced, and so
// must not act again until the manager gives it a new epoch.
type restarted struct{}

func (restarted) receive(time.Time, board.PeerID, *wire.Ring) {}
func (restarted) flush(time.Time)                             {}
func (restarted) state() wire.Holding_State                   { return wire.Holding_STATE_RESTARTED }

func (m *member) describePlace() string {
	switch place := m.place(); place {
	case -1:
		return fmt.Sprintf("no longer a member of group %d", m.group)
	case 0:
		return fmt.Sprintf("serving group %d as its main", m.group)
	default:
		return fmt.Sprintf("serving group %d with priority %d", m.group, place+1)
	}
}

// perform does the manager's bidding in the current epoch.
func (m *member) perform(duty *wire.Duty) {
	m.relayed, m.awaited = m.relayed[:0], duty.GetAwaited()
	for _, peer := range duty.GetRelayed() {
		m.relayed = append(m.relayed, board.From[board.PeerID](peer))
	}
	switch task := duty.GetTask(); {
	case m.place() >= 0 || m.roster.Retired:
	case task == wire.Duty_TASK_RELEASE:
		m.release()
	case m.keepsArchive():
		if task == wire.Duty_TASK_OFFER {
			m.offer()
		}
	case task == wire.Duty_TASK_COPY && !m.leaving:
		if m.role == nil {
			m.role = newCopier(m)
		}
	default:
		if m.role = nil; task == wire.Duty_TASK_OFFER {
			m.offer()
		}
	}
}

// release deletes the data. The roster stays, to fence off older epochs.
func (m *member) release() {
	if m.role = nil; m.tip().seq == 0 {
		return
	}
	m.journal, m.confirmed, m.scrub = newJournal(m.ledger, m.effects, m.rulings), 0, scrub{due: m.scrub.due}
	if m.damage == nil { // else the whole store is about to go
		m.Save().DeletePrefix(m.shelf)
		m.saveCheckpoint(m.roster)
		m.Note(groups.Note{Event: groups.CopyDeleted, Group: m.group}, "deleted this peer's copy of group %d, which others now hold", m.group)
	}
}

func (m *member) receive(now time.Time, from board.PeerID, ring *wire.Ring) {
	switch {
	case board.Epoch(ring.GetEpoch()) != m.roster.Epoch:
		m.reconcile(from, ring)
	case ring.GetFetch() != nil:
		m.serveFetch(from, ring.GetFetch())
	case m.council != nil && m.council.receive(now, from, ring):
	case m.role != nil:
		m.role.receive(now, from, ring)
	}
}

// reconcile answers a ping from another epoch with this member's roster, and an
// older roster likewise. So whichever of the two is behind catches up, even
// while the manager is away.
func (m *member) reconcile(from board.PeerID, ring *wire.Ring) {
	if ring.GetPing() != nil || (ring.GetKind() == nil && board.Epoch(ring.GetEpoch()) < m.roster.Epoch) {
		m.sendRing(from, &wire.Ring{Roster: m.roster.Seal})
	}
}

// sendRing sends ring traffic in the current epoch. Pings are never relayed,
// since they are how a mended link is noticed.
func (m *member) sendRing(to board.PeerID, ring *wire.Ring) {
	ring.Group, ring.Epoch = uint32(m.group), uint64(m.roster.Epoch)
	message := &wire.Message{Kind: &wire.Message_Ring{Ring: ring}}
	if slices.Contains(m.relayed, to) && ring.GetPing() == nil && ring.GetPong() == nil {
		addressee := to
		to, message.Kind = m.atlas.leader, &wire.Message_Forward{Forward: &wire.Relay{Peer: addressee[:], Ring: ring}}
	} else if ring.GetRoster() != nil {
		message.Contacts = wire.ContactsOf(m.roster)
	}
	m.Send(to, message)
}

func (m *member) ask(now time.Time, question groups.Question) {
	switch request := question.Request; {
	case request.GetProbe() != nil:
		health := &wire.Health{Threads: m.ownThreads(), Trouble: m.trouble(now)}
		m.answer(question, &wire.Response{Kind: &wire.Response_Health{Health: health}})
	case request.GetSubmit() != nil:
		m.takeWriter(now, question)
	case request.GetConsign() != nil:
		m.takeCargo(now, question)
	case request.GetRead() != nil, request.GetList() != nil, request.GetLocate() != nil, request.GetSearch() != nil:
		m.takeReader(now, question)
	case request.GetWatch() != nil:
		m.takeWatcher(now, question)
	default:
		m.refuse(question, groups.ErrUnknownRequest)
	}
}

func (m *member) ownThreads() (count uint32) {
	for _, card := range m.catalog {
		if card.Placement.Group == m.group {
			count++
		}
	}
	return count
}

// site returns the group's part in transactions, or nil unless this is its open main.
func (m *member) site() *site {
	if main, ok := m.role.(*lead); ok && main.opened() {
		return main.site
	}
	return nil
}

// answer also mends the asker's route, if it is old.
func (m *member) answer(question groups.Question, response *wire.Response) {
	if board.Epoch(question.Request.GetEpoch()) < m.roster.Epoch {
		response.WithRoster(m.roster)
	}
	m.Answer(question.Ticket, response)
}

func (m *member) refuse(question groups.Question, err error) { m.answer(question, wire.Refusal(err)) }

func (m *member) misrouted(job string) error {
	return board.Errorf(board.ErrMisrouted, "peer %s is not %s of group %d", m.self.Short(), job, m.group)
}

func (m *member) flush(now time.Time) {
	before := m.base
	if m.role != nil && m.Durable(m.rosterWrite) {
		m.role.flush(now)
	}
	m.confirm(m.confirmed)
	m.answerWriters()
	m.answerWatchers(now)
	if m.base != before || m.readersDue {
		m.answerReaders(now)
	}
	if m.checkpointDue(now) {
		m.saveCheckpoint(m.roster)
	}
}

func (m *member) tick(now time.Time) {
	m.expireWriters(now)
	m.meter.tick(m.clock.At())
	m.timeVotes()
	m.sieveSome()
	m.readersDue = true
	quiet := m.clock.At() - m.stirred
	if m.feeds = m.council != nil; !m.feeds || quiet > archiveRest {
		m.recent = recent{}
	}
	if quiet > groups.KeepUnused {
		m.indexes.Purge()
	}
	if m.council != nil {
		m.ping()
		m.council.tick(now)
	} else if m.keepsArchive() {
		m.scrubSome()
	}
}
