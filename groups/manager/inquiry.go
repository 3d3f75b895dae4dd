package manager

import (
	"slices"
	"time"

	"kairan/board"
	"kairan/coord/detect"
	"kairan/groups"
	"kairan/groups/wire"
)

const (
	// complaintLife lets a few eager reports go missing.
	complaintLife = 4 * groups.EagerReportInterval
	// awaitElection is how long a dead main waits for a nominee. An election
	// names nobody while some member still hears the main.
	awaitElection = time.Second
	// urgentInquiry is how long an inquiry probes at full speed.
	urgentInquiry = 5 * time.Second
)

// An inquiry is the manager's own look at a group, after a member has reported
// that someone should go, or soon may. Members report and the manager decides, so one that
// is cut off from them changes nothing.
type inquiry struct{ began detect.Instant }

// probe pings a group's members: slowly to learn their links, and quickly
// during an inquiry.
func (m *Manager) probe(roster board.Roster) {
	at, inquiry := m.census.At(), m.watch(roster.Group).inquiry
	urgent := inquiry != nil && at-inquiry.began < urgentInquiry
	for _, member := range roster.Members {
		link := &m.census.of(member.Peer).link
		if link.Judge(at, urgent); link.Due(at, urgent) && (inquiry != nil || m.census.present(member)) {
			link.Ping(at)
			m.Send(member.Peer, &wire.Message{Kind: &wire.Message_Probe{Probe: &wire.Ping{Sent: int64(at)}}})
		}
	}
}

// complaint returns what a member has lately said of its group, or nil.
func (m *Manager) complaint(member board.Member, roster board.Roster) *wire.Holding {
	if m.census.At()-m.census.of(member.Peer).heard >= complaintLife {
		return nil
	}
	return m.census.says(member.Peer, roster)
}

// suspects returns the members that a member has lately said do not answer it.
func (m *Manager) suspects(member board.Member, roster board.Roster) []board.PeerID {
	var suspects []board.PeerID
	for _, suspect := range m.complaint(member, roster).GetSuspects() {
		suspects = append(suspects, board.From[board.PeerID](suspect))
	}
	return suspects
}

// A grounds is a reason to drop a member.
type grounds struct {
	holds func(board.Member) bool
	words string
}

// plainGrounds are those that need no failed probe, gravest first.
func (m *Manager) plainGrounds(roster board.Roster) []grounds {
	ails := func(ailment wire.Report_Ailment) grounds {
		return grounds{func(member board.Member) bool {
			p := m.census.of(member.Peer)
			return p.Store == member.Store && p.report.GetAilment() == ailment
		}, ailment.Words()}
	}
	return []grounds{
		{func(member board.Member) bool {
			return m.census.says(member.Peer, roster).GetState() == wire.Holding_STATE_LOST
		}, "has lost its store"},
		{func(member board.Member) bool {
			return member.Peer == roster.Main() && slices.ContainsFunc(without(roster.Members, isJoining), func(sub board.Member) bool {
				return m.census.says(sub.Peer, roster).GetFault() != ""
			})
		}, "lacks history that a sub knows to be confirmed"},
		{func(member board.Member) bool { return m.liars[member.Peer] }, "has served false copies"},
		ails(wire.Report_AILMENT_DAMAGED),
		ails(wire.Report_AILMENT_STUCK),
		{func(member board.Member) bool { return m.census.says(member.Peer, roster).GetAtDoor() }, "is leaving"},
		ails(wire.Report_AILMENT_FULL),
	}
}

// inquire drops the members that fail the manager's probe or ask to go.
func (m *Manager) inquire(roster board.Roster, d *draft) {
	w, own := m.watch(roster.Group), m.plainGrounds(roster)
	var suspects []board.PeerID
	for _, member := range roster.Members {
		suspects = append(suspects, m.suspects(member, roster)...)
	}
	worried := slices.ContainsFunc(roster.Members, func(member board.Member) bool { return m.complaint(member, roster).GetWorried() })
	reported := worried || len(suspects) > 0 || slices.ContainsFunc(own, func(g grounds) bool { return slices.ContainsFunc(roster.Members, g.holds) })
	if !reported || len(roster.Members) == 1 {
		w.inquiry = nil
		return
	}
	if w.inquiry == nil {
		w.inquiry = &inquiry{began: m.census.At()}
		for _, member := range roster.Members {
			m.census.of(member.Peer).link.Reopen(m.census.At())
		}
	}
	m.probe(roster)

	failed := func(member board.Member) bool {
		return slices.Contains(suspects, member.Peer) && m.census.of(member.Peer).link.Down()
	}
	nominee := slices.IndexFunc(roster.Members, func(member board.Member) bool {
		return m.census.says(member.Peer, roster).GetNominated() && !failed(member)
	})
	if failed(roster.Members[0]) && nominee < 0 && m.census.At()-w.inquiry.began < awaitElection {
		return
	}
	for _, member := range m.dropAll(w.inquiry, d, grounds{failed, "does not answer"}) {
		m.Note(groups.Note{Event: groups.MemberEvicted, Group: roster.Group, Peer: member.Peer}, "evicted peer %s from group %d", member.Peer.Short(), roster.Group)
		if m.census.strike(member.Peer); member.Peer == roster.Main() && nominee >= 0 {
			d.lead(roster.Members[nominee].Peer)
		}
	}
	for _, g := range own {
		m.dropAll(w.inquiry, d, g)
	}
}

// dropAll drops those that the group can do without, the main last.
func (m *Manager) dropAll(inquiry *inquiry, d *draft, g grounds) (dropped []board.Member) {
	for _, member := range slices.Backward(slices.Clone(d.members)) {
		if g.holds(member) && m.viable(inquiry, without(d.members, isPeer(member.Peer))) {
			d.drop(member, g.words)
			dropped = append(dropped, member)
		}
	}
	return dropped
}

// viable reports whether these members can carry a group on: one has just shown
// that it has every confirmed post, and no volunteer would be left alone.
func (m *Manager) viable(inquiry *inquiry, members []board.Member) bool {
	witness := func(member board.Member) bool { return !member.Joining && m.answered(inquiry, member) }
	return slices.ContainsFunc(members, witness) && (len(members) > 1 || slices.ContainsFunc(members, m.isManager) || m.census.fit(m.self()))
}

// answered reports whether a member, store and all, has answered an inquiry's probes.
func (m *Manager) answered(inquiry *inquiry, member board.Member) bool {
	p := m.census.of(member.Peer)
	return inquiry != nil && p.echoed >= inquiry.began && p.echoStore == member.Store && !p.link.Down()
}
