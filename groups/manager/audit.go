package manager

import (
	"bytes"
	"slices"
	"time"

	"kairan/board"
	"kairan/coord/detect"
	"kairan/coord/txn"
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
	wanted := !m.isReclaimed(roster.Group) && !m.isInherited(roster.Epoch) && m.census.opened(roster)
	if roster.Closed {
		witness = m.self().Peer
		batches := m.census.says(witness, roster).GetBatches()
		if wanted = m.mandate.Generation > 0 && batches > a.batches; a.after == nil {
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
	if a.after, a.due, m.reviewDue = page.GetNext(), 0, true; a.after == nil {
		if a.batches = a.began; !m.isReclaimed(roster.Group) {
			m.Note(groups.Note{Event: groups.DirectoryRebuilt, Group: roster.Group},
				"the directory has all %d threads of group %d again", len(m.catalogs[roster.Group]), roster.Group)
		}
		m.markReclaimed(roster.Group)
	}
}

// inheritPlacement enters a thread that was started or moved after the backup.
func (m *Manager) inheritPlacement(seal board.Seal) {
	placement, err := board.OpenPlacement(board.Stored{}, seal)
	card := m.threads[placement.ID()]
	if err != nil || m.aliases[placement.Alias] != card || (card != nil && placement.Ownership <= card.Placement.Ownership) {
		return
	}
	if _, err := board.OpenPlacement(m.authority.Network, seal); err == nil {
		m.commitPlacement(placement)
	}
}

// An orphan is a transaction of an earlier generation that some group has voted
// for, and that the backup knew nothing of. If any of its groups has committed it,
// all do. If none has, nobody was given a receipt, and all abort.
type orphan struct {
	committed bool
	denied    []board.GroupID // those that have not committed it
}

// maxOrphans is more than can have been running at once.
const maxOrphans = 16 * maxScripts

func (m *Manager) isOrphan(id txn.ID) bool {
	return id.Life() < firstLife(m.mandate.Generation) && !m.coordinator.Unfinished(id)
}

// settle answers an orphan's vote, which its group keeps repeating, or asks the others.
func (m *Manager) settle(voter board.GroupID, vote txn.Message) {
	if m.orphans[vote.ID] == nil {
		if len(m.orphans) >= maxOrphans {
			clear(m.orphans)
		}
		m.orphans[vote.ID] = &orphan{}
	}
	o := m.orphans[vote.ID]
	unheard := slices.DeleteFunc(board.Renumber[board.GroupID](vote.Sites), func(group board.GroupID) bool {
		// A group retires only when all that it had a part in is finished.
		return group == voter || slices.Contains(o.denied, group) || m.retired[group].Retired || m.roster(group).Closed
	})
	decision := txn.Message{Kind: txn.Abort, ID: vote.ID, Mark: vote.Mark}
	if o.committed {
		decision.Kind = txn.Commit
	} else if len(unheard) > 0 {
		for _, group := range unheard {
			m.tellMain(group, &wire.Liaison{Kind: &wire.Liaison_Fate{Fate: &wire.Fate{Txn: uint64(vote.ID)}}})
		}
		return
	}
	m.tellMain(voter, &wire.Liaison{Kind: &wire.Liaison_Txn{Txn: wire.TxnOf(decision)}})
}

func (m *Manager) hearFate(from board.GroupID, fate *wire.Fate) {
	if o := m.orphans[txn.ID(fate.GetTxn())]; o != nil {
		if o.committed = o.committed || fate.GetCommitted(); !slices.Contains(o.denied, from) {
			o.denied = append(o.denied, from)
		}
	}
}
