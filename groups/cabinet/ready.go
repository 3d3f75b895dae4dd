package cabinet

import (
	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/record"
)

// unsaved is what Raft may not say until a write is durable.
type unsaved struct {
	write    groups.WriteID
	messages []*raftpb.Message
}

// drive does what Raft asks for, and reports whether there was anything.
func (c *Cabinet) drive() (progressed bool) {
	if c.unsaved != nil {
		if !c.Durable(c.unsaved.write) {
			return false
		}
		c.sendAll(c.unsaved.messages)
		c.unsaved = nil
		c.node.Advance(raft.Ready{})
		c.minutes.trim()
		return true
	}
	if !c.node.HasReady() {
		return false
	}
	ready := c.node.Ready()
	if !raft.IsEmptySnap(ready.Snapshot) {
		c.pieces = nil
	}
	err := c.minutes.take(ready)
	for i := 0; i < len(ready.CommittedEntries) && err == nil; i++ {
		err = c.apply(ready.CommittedEntries[i])
	}
	if err != nil {
		c.Fail(err)
		return false
	}
	if c.office != nil {
		c.confirmLeadership(ready.ReadStates)
	}
	c.unsaved = &unsaved{messages: ready.Messages}
	if ready.MustSync || !raft.IsEmptySnap(ready.Snapshot) {
		c.minutes.save()
		c.unsaved.write = c.LastWrite()
	}
	if c.leads() { // it promises nothing by what it sends, so the syncs may overlap
		c.sendAll(ready.Messages)
		c.unsaved.messages = nil
	}
	return true
}

func (c *Cabinet) apply(entry *raftpb.Entry) error {
	var writ record.Writ
	c.minutes.applied += len(entry.GetData())
	if entry.GetType() != raftpb.EntryNormal {
		if err := c.reseat(entry); err != nil {
			return err
		}
	} else if err := board.Decode(entry.GetData(), &writ); err != nil {
		return err
	}
	// The pieces of a write are in a row. Any other entry shows that its leader fell midway.
	if writ.GetFirst() || len(writ.GetChanges()) == 0 {
		c.pieces = nil
	}
	c.pieces = append(c.pieces, writ.GetChanges()...)
	if len(c.pieces) > 0 && !writ.GetLast() {
		return nil
	}
	c.minutes.change(c.pieces)
	c.pieces = nil
	if c.office != nil && writ.GetLast() && entry.GetTerm() == c.office.term {
		c.office.manager.Saved(groups.WriteID(writ.GetWrite()))
	}
	return c.minutes.advance(entry)
}
