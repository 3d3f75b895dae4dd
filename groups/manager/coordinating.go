package manager

import (
	"errors"
	"maps"
	"slices"
	"time"

	"kairan/board"
	"kairan/coord/txn"
	"kairan/groups"
	"kairan/groups/edit"
	"kairan/groups/record"
	"kairan/groups/wire"
)

// The manager coordinates every transaction. The directory needs no vote, since
// its part is saved in the same write as the decision.

// decisionLog is the [txn.Log] of a manager.
type decisionLog struct{ *Manager }

func (l decisionLog) Decide(decision txn.Decision) {
	stored := &record.Decision{Id: uint64(decision.ID), Marks: map[uint32]uint64{}}
	for _, vote := range decision.Votes {
		stored.Marks[uint32(vote.Site)] = uint64(vote.Mark)
	}
	l.commit(&record.Command{Kind: &record.Command_Decision{Decision: stored}})
}

func (l decisionLog) Forget(id txn.ID, whole bool) {
	l.finished = append(l.finished, id)
	if whole {
		return
	}
	l.Note(groups.Note{Event: groups.TransactionPartial}, "a group was given up before it had confirmed its part in a transaction")
	if result := find(l.results.oldest, func(r *record.Result) bool { return txn.ID(r.GetTxn()) == id }); result != nil {
		l.saveResult(&record.Result{Id: result.GetId(), Serial: result.GetSerial(), Response: wire.Refusal(errPartLost)})
	}
}

var errPartLost = board.Errorf(board.ErrPartial, "it was committed, but a group was given up before it had confirmed its part, so that part may be lost").
	WithHint("`kairan list` shows what has become of the threads")

// firstLife is above those of all earlier generations, whose count a backup may not know.
func firstLife(generation board.Generation) uint32 { return uint32(generation) << 20 }

// startCoordinating takes up the commits that the last life left unfinished.
func (m *Manager) startCoordinating() {
	m.thisLife = max(m.life, firstLife(m.mandate.Generation)) + 1
	var decided []txn.Decision
	for _, id := range slices.Sorted(maps.Keys(m.decisions)) {
		decision, marks := txn.Decision{ID: id}, m.decisions[id].GetMarks()
		for _, group := range slices.Sorted(maps.Keys(marks)) {
			decision.Votes = append(decision.Votes, txn.Vote{Site: txn.Site(group), Mark: txn.Mark(marks[group])})
		}
		decided = append(decided, decision)
	}
	send := func(site txn.Site, message txn.Message) {
		m.tellMain(board.GroupID(site), &wire.Liaison{Kind: &wire.Liaison_Txn{Txn: wire.TxnOf(message)}})
	}
	m.coordinator = txn.NewCoordinator(m.thisLife, decisionLog{m}, edit.Applier(m.authority.Network), send, decided)
}

// claimLife saves this life's number before anything is named after it. Until
// then a manager whose disk is full can still answer.
func (m *Manager) claimLife() uint32 {
	if m.life != m.thisLife {
		m.commit(&record.Command{Kind: &record.Command_Life{Life: m.thisLife}})
	}
	return m.thisLife
}

func (m *Manager) tellMain(group board.GroupID, liaison *wire.Liaison, introduce ...board.Roster) {
	roster := m.roster(group)
	if !isOpen(roster) || m.isInherited(roster.Epoch) {
		return
	}
	liaison.Group, liaison.Epoch = uint32(group), uint64(roster.Epoch)
	message := &wire.Message{Kind: &wire.Message_ToMain{ToMain: liaison}}
	for _, other := range introduce {
		message.Contacts = append(message.Contacts, wire.ContactsOf(other)...)
	}
	m.tell(roster.Main(), message)
}

// hearMain heeds only the main of a group's current epoch, so whatever it says
// of the group's threads is not out of date.
func (m *Manager) hearMain(now time.Time, from board.PeerID, liaison *wire.Liaison) {
	roster := m.roster(board.GroupID(liaison.GetGroup()))
	if fate := liaison.GetFate(); fate != nil && roster.Closed && from == m.self().Peer {
		m.hearFate(roster.Group, fate)
	}
	if !isOpen(roster) || roster.Epoch != board.Epoch(liaison.GetEpoch()) || from != roster.Main() || m.isInherited(roster.Epoch) {
		return
	}
	w := m.watch(roster.Group)
	w.batches, w.stamped = max(w.batches, liaison.GetBatches()), len(roster.Members)
	switch kind := liaison.GetKind().(type) {
	case *wire.Liaison_Txn:
		m.hearParticipant(now, roster.Group, kind.Txn.Value())
	case *wire.Liaison_Fate:
		m.hearFate(roster.Group, kind.Fate)
	case *wire.Liaison_Litter:
		m.sweepLitter(now, roster.Group)
	case *wire.Liaison_Intake:
		if p := m.planOf(roster.Group); p != nil && m.mayAdvance(p) {
			m.handover(p).receive(now, roster.Group, kind.Intake)
		}
	}
}

func (m *Manager) hearParticipant(now time.Time, group board.GroupID, message txn.Message) {
	switch {
	case message.Kind == txn.Yes && m.isOrphan(message.ID):
		m.settle(group, message)
	case message.ID.Life() <= m.life: // else another manager leads by now, and this one must not call it aborted
		m.coordinator.Receive(now, txn.Site(group), message)
	}
}

// keepUp tells the coordinator what has become of a group.
func (m *Manager) keepUp(roster board.Roster) {
	site, w := txn.Site(roster.Group), m.watch(roster.Group)
	if roster.Closed {
		m.coordinator.Abandon(site)
	} else if w.reminded != roster.Epoch && m.census.opened(roster) {
		w.reminded = roster.Epoch
		m.coordinator.Remind(site)
	}
}

// forgetFinished comes after the answers, which need not wait for its write.
func (m *Manager) forgetFinished() {
	for _, id := range m.finished {
		m.commit(&record.Command{Kind: &record.Command_Forget{Forget: uint64(id)}})
	}
	m.finished = nil
}

// checkRunning refuses a group that could not vote now, before others are made to wait for it.
func (m *Manager) checkRunning(group board.GroupID) error {
	if roster := m.roster(group); !isOpen(roster) || !m.census.running(roster) {
		return board.Errorf(board.ErrBusy, "no member of group %d is running", group)
	} else if !m.isAudited(group) {
		return board.Errorf(board.ErrBusy, "%s", m.remarkOnRestore(roster))
	}
	return nil
}

// explain puts the failure of a transaction in users' words.
func explain(err error) error {
	site, ok := errors.AsType[*txn.SiteError](err)
	switch {
	case errors.Is(err, txn.ErrContention):
		return board.Errorf(board.ErrBusy, "%v", err)
	case !ok:
		return err
	case site.Reason == "":
		return board.Errorf(board.ErrBusy, "group %d did not answer in time", site.Site)
	case site.Reason == edit.ErrRepeated.Message:
		return edit.ErrRepeated
	case site.Reason == edit.ErrNotStaged.Message:
		return edit.ErrNotStaged
	default:
		return board.Errorf(board.ErrInvalid, "group %d refused the transaction: %.200s", site.Site, site.Reason)
	}
}
