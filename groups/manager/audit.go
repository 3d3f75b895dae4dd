package manager

import (
	"bytes"
	"time"

	"kairan/board"
	"kairan/coord/detect"
	"kairan/groups"
	"kairan/groups/record"
	"kairan/groups/wire"
)

const auditPatience = time.Second

// An audit asks a group which threads it has, page by page, after a restore.
type audit struct {
	after   []byte
	due     detect.Instant
	batches uint64 // of a closed group, that the archive had when it was last audited whole
	began   uint64 // and when this audit began
}

// auditGroup asks an open group's main once, and a closed group's archive whenever it has grown.
func (m *Manager) auditGroup(roster board.Roster) {
	a, witness := &m.watch(roster.Group).audit, roster.Main()
	wanted := !m.isAudited(roster.Group) && !m.isInherited(roster.Epoch) && m.census.opened(roster)
	if roster.Closed {
		witness = m.self().Peer
		batches := m.census.says(witness, roster).GetBatches()
		wanted = m.mandate.Generation > 0 && batches > a.batches
		if a.after == nil {
			a.began = batches
		}
	}
	if wanted && m.census.At() >= a.due {
		a.due = m.census.At() + auditPatience
		m.tell(witness, &wire.Message{Kind: &wire.Message_Audit{Audit: &wire.Audit{Group: uint32(roster.Group), Epoch: uint64(roster.Epoch), After: a.after}}})
	}
}

func (m *Manager) hearAudit(from board.PeerID, page *wire.Audited) {
	roster := m.roster(board.GroupID(page.GetAudit().GetGroup()))
	if roster.Group == 0 || roster.Epoch != board.Epoch(page.GetAudit().GetEpoch()) || (from != roster.Main() && from != m.self().Peer) {
		return
	}
	a := &m.watch(roster.Group).audit
	if !bytes.Equal(a.after, page.GetAudit().GetAfter()) {
		return
	}
	for _, seal := range page.GetPlacements() {
		m.inheritPlacement(seal)
	}
	for _, id := range page.GetClosed() {
		if card := m.threads[board.From[board.ThreadID](id)]; card != nil && !card.Closed && card.Placement.Group == roster.Group {
			m.commit(&record.Command{Kind: &record.Command_Closed{Closed: id}})
		}
	}
	a.after, a.due, m.reviewDue = page.GetNext(), 0, true
	if a.after == nil {
		a.batches = a.began
		if !m.isAudited(roster.Group) {
			m.Note(groups.Note{Event: groups.DirectoryRebuilt, Group: roster.Group},
				"the directory has all %d threads of group %d again", len(m.catalogs[roster.Group]), roster.Group)
		}
		m.markAudited(roster.Group)
	}
}

// inheritPlacement enters a thread that was started or moved after the backup.
func (m *Manager) inheritPlacement(seal board.Seal) {
	placement, err := board.OpenPlacement(board.Stored{}, seal)
	card := m.threads[placement.ID()]
	switch {
	case err != nil || (card != nil && card.Placement.Alias == placement.Alias && placement.Ownership <= card.Placement.Ownership):
		return
	case m.aliases[placement.Alias] != card:
		m.Note(groups.Note{Event: groups.ThreadStranded, Group: placement.Group, Thread: placement.Alias},
			"group %d turns out to have a thread %s, but that thread or that key has been started anew since; its copies are kept, and cannot be opened", placement.Group, placement.Alias)
		return
	}
	if _, err := board.OpenPlacement(m.authority.Network, seal); err != nil {
		return
	}
	m.commitPlacement(placement)
	if m.recovered[placement.Group] {
		m.commit(&record.Command{Kind: &record.Command_Unrecovered{Unrecovered: uint32(placement.Group)}})
	}
}
