package manager

import (
	"cmp"
	"slices"
	"time"

	"kairan/board"
	"kairan/coord/detect"
	"kairan/groups"
	"kairan/groups/wire"
)

const (
	// relayAfter keeps a hiccup from counting as a broken link.
	relayAfter   = 500 * time.Millisecond
	replaceAfter = 15 * time.Second
	// quarrelLife carries a quarrel over a change of epoch.
	quarrelLife = 2 * time.Second
)

// A quarrel is two members that both answer the manager, but not each other.
type quarrel struct {
	parties        [2]board.PeerID
	began, renewed detect.Instant
	relaying       bool
}

func (q quarrel) involves(peer board.PeerID) bool { return slices.Contains(q.parties[:], peer) }

// mediate relays between quarrelling members, so that posting goes on. If the
// link stays broken it has one of them replaced.
func (m *Manager) mediate(roster board.Roster) {
	w, at := m.watch(roster.Group), m.census.At()
	for _, accuser := range roster.Members {
		for _, suspect := range m.suspects(accuser, roster) {
			if place := roster.Place(suspect); place >= 0 && m.answered(w.inquiry, accuser) && m.answered(w.inquiry, roster.Members[place]) {
				m.renewQuarrel(roster.Group, accuser.Peer, suspect)
			}
		}
	}
	w.quarrels = slices.DeleteFunc(w.quarrels, func(q quarrel) bool {
		over := at-q.renewed > quarrelLife
		if over && q.relaying {
			m.owe(q.parties[:]...)
		}
		return over
	})
	lasting := slices.IndexFunc(w.quarrels, func(q quarrel) bool { return q.renewed-q.began > replaceAfter })
	if lasting < 0 || w.outgoing != (board.PeerID{}) || !m.settled(roster.Group, roster.Members) || len(m.candidates(roster)) == 0 {
		return
	}
	// The likelier culprit has more quarrels, or a worse record.
	quarrelsOf := func(peer board.PeerID) int {
		return len(without(w.quarrels, func(q quarrel) bool { return !q.involves(peer) }))
	}
	culprit := slices.MaxFunc(w.quarrels[lasting].parties[:], func(a, b board.PeerID) int {
		return cmp.Or(quarrelsOf(a)-quarrelsOf(b), m.census.strikes(a)-m.census.strikes(b), roster.Place(a)-roster.Place(b))
	})
	if roster.Place(culprit) >= 0 {
		w.outgoing = culprit
		m.census.strike(culprit)
		m.Note(groups.Note{Event: groups.QuarrelSettled, Group: roster.Group, Peer: culprit},
			"replacing peer %s in group %d, since it and another member cannot reach each other", culprit.Short(), roster.Group)
	}
}

func (m *Manager) renewQuarrel(group board.GroupID, accuser, suspect board.PeerID) {
	w, at := m.watch(group), m.census.At()
	known := slices.IndexFunc(w.quarrels, func(q quarrel) bool { return q.involves(accuser) && q.involves(suspect) })
	if known < 0 {
		w.quarrels = append(w.quarrels, quarrel{parties: [2]board.PeerID{accuser, suspect}, began: at, renewed: at})
		return
	}
	q := &w.quarrels[known]
	if q.renewed = at; !q.relaying && at-q.began >= max(relayAfter, m.census.of(suspect).link.Patience()) {
		q.relaying = true
		m.owe(accuser, suspect)
		m.Note(groups.Note{Event: groups.QuarrelRelayed, Group: group, Peer: suspect},
			"relaying between %s and %s of group %d, which cannot reach each other", accuser.Short(), suspect.Short(), group)
	}
}

// relayed returns those whom a member reaches through the manager.
func (w *watch) relayed(member board.PeerID) (others []board.PeerID) {
	for _, q := range w.quarrels {
		if at := slices.Index(q.parties[:], member); at >= 0 && q.relaying {
			others = append(others, q.parties[1-at])
		}
	}
	return others
}

func (m *Manager) forward(from board.PeerID, relay *wire.Relay) {
	to := board.From[board.PeerID](relay.GetPeer())
	if w := m.watches[board.GroupID(relay.GetRing().GetGroup())]; w != nil && slices.Contains(w.relayed(from), to) {
		m.Send(to, &wire.Message{Kind: &wire.Message_Forwarded{Forwarded: &wire.Relay{Peer: from[:], Ring: relay.GetRing()}}})
	}
}
