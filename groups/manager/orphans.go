package manager

import (
	"slices"

	"kairan/board"
	"kairan/coord/txn"
	"kairan/groups/wire"
)

// An orphan is a transaction of an earlier generation that some group has voted
// for, and that the backup knew nothing of. If any of its groups has committed it,
// all do. If none has, nobody was given a receipt, and all abort.
type orphan struct {
	committed bool
	heard     []board.GroupID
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
		return group == voter || slices.Contains(o.heard, group) || m.retired[group].Retired
	})
	decision := txn.Message{Kind: txn.Abort, ID: vote.ID, Mark: vote.Mark}
	if o.committed {
		decision.Kind = txn.Commit
	} else if len(unheard) > 0 {
		for _, group := range unheard {
			m.askFate(m.roster(group), vote.ID)
		}
		return
	}
	m.tellMain(voter, &wire.Liaison{Kind: &wire.Liaison_Txn{Txn: wire.TxnOf(decision)}})
}

// askFate asks a group's main. For a closed group it asks the archive, once that
// has all that a full member holds; until one returns, the answer is not known.
func (m *Manager) askFate(roster board.Roster, id txn.ID) {
	question := &wire.Liaison{Group: uint32(roster.Group), Epoch: uint64(roster.Epoch), Kind: &wire.Liaison_Fate{Fate: &wire.Fate{Txn: uint64(id)}}}
	vouches := func(member board.Member) bool {
		return !member.Joining && m.census.present(member) && m.census.says(member.Peer, roster) != nil
	}
	if !roster.Closed {
		m.tellMain(roster.Group, question)
	} else if slices.ContainsFunc(roster.Members, vouches) && !m.isBeingSalvaged(roster) {
		m.tell(m.self().Peer, &wire.Message{Kind: &wire.Message_ToMain{ToMain: question}})
	}
}

func (m *Manager) hearFate(from board.GroupID, fate *wire.Fate) {
	if o := m.orphans[txn.ID(fate.GetTxn())]; o != nil {
		o.committed = o.committed || fate.GetCommitted()
		if !slices.Contains(o.heard, from) {
			o.heard = append(o.heard, from)
		}
	}
}
