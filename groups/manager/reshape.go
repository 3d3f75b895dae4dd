package manager

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/record"
	"kairan/groups/wire"
)

const hintGroups = "`kairan status` shows the groups"

// reshape starts what the owner asks for, unless it has been started.
func (m *Manager) reshape(now time.Time, question groups.Question) error {
	request := question.Request.GetReshape()
	if err := ownerOnly(question.From, "split, merge or move"); err != nil {
		return err
	}
	id := requestOf(question.From, request.GetId())
	if m.results.byID[id] == nil && m.planFor(id) == nil {
		if err := m.startPlan(id, request); err != nil {
			return err
		}
	}
	m.await(now, question.Ticket, id)
	return nil
}

func (m *Manager) startPlan(id requestID, request *wire.Reshape) error {
	const why = "the owner asked for it"
	source, target := board.GroupID(request.GetSource()), board.GroupID(request.GetTarget())
	switch card := m.threads[board.From[board.ThreadID](request.GetThread())]; request.GetKind() {
	case wire.Reshape_KIND_SPLIT:
		return m.split(id[:], source, 0, why)
	case wire.Reshape_KIND_MERGE:
		if source == target {
			return board.Errorf(board.ErrInvalid, "group %d cannot be merged with itself", source).WithHint(hintGroups)
		}
		return m.transfer(&record.Plan{Id: id[:]}, source, target, why)
	case wire.Reshape_KIND_MOVE:
		if card == nil {
			return m.errNoThread()
		}
		if source = card.Placement.Group; source == target {
			there := &wire.Progress{Source: uint32(source), Targets: []uint32{uint32(target)}, Finished: true}
			m.conclude(id, 0, progressed(there))
			return nil
		}
		return m.transfer(&record.Plan{Id: id[:], Thread: card.ID[:]}, source, target, why)
	default:
		return groups.ErrUnknownRequest
	}
}

// checkFree makes sure that a group can take part in a plan now.
func (m *Manager) checkFree(group board.GroupID) error {
	switch roster := m.roster(group); {
	case m.retired[group].Retired:
		return board.Errorf(board.ErrNotFound, "group %d has handed its threads to others, and is no more", group).WithHint(hintGroups)
	case roster.Group == 0:
		return errNoGroup(group)
	case roster.Closed:
		return board.Errorf(board.ErrClosed, "group %d was given up, and its threads stay in the archive", group).WithHint(hintGroups)
	case m.census.silent(roster):
		return board.Errorf(board.ErrInvalid, "no member of group %d is running", group).WithHint("wait for one to return, or run `kairan admin recover %d`", group)
	case m.mayLackThreads():
		return errUnheardGroups
	case m.planOf(group) != nil:
		return board.Errorf(board.ErrBusy, "the manager is still %s", m.planOf(group)).WithHint("`kairan status` shows how far it is")
	case !m.census.opened(roster):
		return board.Errorf(board.ErrBusy, "the members of group %d are changing", group).WithHint("`kairan status` shows how that is going")
	default:
		return nil
	}
}

func errNoGroup(group board.GroupID) error {
	return board.Errorf(board.ErrNotFound, "there is no group %d", group).WithHint(hintGroups)
}

// transfer starts a merge or a move.
func (m *Manager) transfer(stored *record.Plan, source, target board.GroupID, why string) error {
	if err := cmp.Or(m.checkFree(source), m.checkFree(target)); err != nil {
		return err
	}
	need := m.size(m.roster(source))
	if stored.GetThread() != nil {
		need /= uint64(len(m.catalogs[source]))
	}
	for _, member := range m.roster(target).Members {
		if report := m.census.of(member.Peer).report; report != nil && report.GetRoom() <= need {
			return board.Errorf(board.ErrFull, "peer %s of group %d has too little room for that", member.Peer.Short(), target).
				WithHint("ask its owner to free some disk, or to raise `--quota`")
		}
	}
	stored.Source, stored.Targets = uint32(source), []uint32{uint32(target)}
	m.beginPlan(stored, why)
	return nil
}

// split deals a group's volunteers and as many idle ones out to two new groups,
// so that each has members which have proved themselves.
func (m *Manager) split(id []byte, source, family board.GroupID, why string) error {
	members, err := m.peersForSplit(source)
	if err != nil {
		return err
	}
	var halves [2][]board.Member
	for i, member := range members {
		halves[i%2] = append(halves[i%2], member)
	}
	stored := &record.Plan{Id: id, Source: uint32(source)}
	for _, half := range halves {
		stored.Targets = append(stored.Targets, uint32(m.appointGroup(half, family, fmt.Sprintf("it takes half of group %d", source))))
	}
	m.beginPlan(stored, why)
	return nil
}

func (m *Manager) peersForSplit(group board.GroupID) ([]board.Member, error) {
	if err := m.checkFree(group); err != nil {
		return nil, err
	}
	roster := m.roster(group)
	old := without(m.staying(group, roster.Members), func(member board.Member) bool {
		// It holds its half twice until the source retires, and halves are seldom even.
		return member.Joining || !m.available(member) || m.census.of(member.Peer).report.GetRoom() <= m.size(roster)*3/4
	})
	idle, fresh, wanted := m.idle(), m.candidates(roster), 2*int(m.settings.Replicas)-len(old)
	switch {
	case len(m.catalogs[group]) < 2:
		return nil, board.Errorf(board.ErrInvalid, "group %d has too few threads to split: it takes two", group).WithHint("one thread is always held by one group")
	case len(m.rosters)+2 > maxGroups:
		return nil, board.Errorf(board.ErrFull, "the network has %d groups, and the limit is %d", len(m.rosters), maxGroups).WithHint("merge some first")
	case len(fresh) >= wanted:
		return slices.Concat(old, fresh[:wanted]), nil
	case !m.census.allPresent(roster.Members) || !m.settled(group, roster.Members) || (!m.founding && !m.census.complete()):
		return nil, board.Errorf(board.ErrBusy, "the manager does not know yet which volunteers are idle").WithHint("try again in a moment")
	case len(idle) >= wanted && slices.ContainsFunc(idle, func(peer board.Member) bool { return m.census.backingOff(peer.Peer) }):
		return nil, board.Errorf(board.ErrBusy, "an idle volunteer has failed lately, and must wait before it serves again").WithHint("try again in a moment")
	default:
		return nil, board.Errorf(board.ErrInvalid, "splitting group %d takes %d idle volunteers with room for it, and the network has %d", group, wanted, len(fresh)).
			WithHint("ask more people to run `kairan peer --join INVITE`")
	}
}

func (m *Manager) beginPlan(stored *record.Plan, why string) {
	m.savePlan(stored)
	m.Note(groups.Note{Event: groups.PlanStarted, Group: board.GroupID(stored.GetSource()), Why: why}, "%s: %s", planFrom(stored), why)
}
