package sim

import (
	"context"
	"slices"
	"time"

	"kairan/board"
	"kairan/groups/cabinet"
	"kairan/groups/manager"
	"kairan/storage/kv"
)

func (n *node) isManager() bool { return n.mandate.Has(n.peer()) }

func (w *world) managers() []*node {
	return slices.DeleteFunc(slices.Clone(w.nodes), func(n *node) bool { return !n.isManager() })
}

// managing returns the node's manager, or nil unless it believes that it leads.
func (n *node) managing() *manager.Manager {
	if n.process == nil || n.cabinet == nil {
		return nil
	}
	return n.cabinet.Manager()
}

// leader returns the manager that spoke in the latest term, or nil if that no longer leads.
func (w *world) leader() *manager.Manager { return w.auditor.leader.managing() }

// rosters returns the leader's, or else the last that any has told of.
func (w *world) rosters() (rosters []board.Roster) {
	if leader := w.leader(); leader != nil {
		return leader.Rosters()
	}
	for _, group := range w.auditor.groups {
		if roster := w.auditor.latest[group]; !roster.Retired {
			rosters = append(rosters, roster)
		}
	}
	return rosters
}

// convene starts a node's cabinet as a real peer does: once its replica has heard that it is a manager.
func (n *node) convene() {
	mandate := n.member.Mandate()
	if n.managed = n.managed || mandate.Has(n.peer()); n.cabinet != nil {
		n.cabinet.Heed(mandate)
		return
	}
	if !mandate.Has(n.peer()) && n.managerDisk == nil {
		return
	} else if n.managerDisk == nil {
		n.managerDisk = n.newDisk()
	}
	var err error
	n.cabinet, err = cabinet.Load(cabinet.Config{
		Network: n.authority.Network, Key: n.key, Name: "sim", Mandate: mandate, Store: n.managerDisk.id, Archive: n.disk.id, Disk: n.managerDisk,
	})
	if err != nil {
		n.fail("%s cannot start: %w", n.name, err)
		return
	}
	n.manager = newDriver(n, n.cabinet, n.managerDisk, n.holdTrial)
}

// holdTrial looks into the next accusation, as the leading manager's peer does.
func (n *node) holdTrial() {
	leader := n.managing()
	if leader == nil || (n.judge != nil && n.judge.busy) {
		return
	}
	if accusation := leader.NextAccusation(); accusation != nil {
		n.judge = n.addPerson(true)
		n.log("%s looks into %s", n.judge.name, board.From[board.PeerID](accusation.GetPeer()).Short())
		judge := n.judge.client
		n.judge.do(func(ctx context.Context) { _ = judge.Try(ctx, accusation) }) // a storm may well cut it short
	}
}

// appoint has the owner add a manager, or remove one, and insists until that is done.
func (p *person) appoint(ctx context.Context, n *node, add bool) {
	change := p.client.RemoveManager
	if add {
		change = p.client.AddManager
	}
	for ctx.Err() == nil {
		_, err := change(ctx, p.ownerKey, n.peer().String())
		if p.log("the owner has tried to change the managers: %v", err); err == nil || (!add && !p.client.Mandate().Has(n.peer())) {
			p.mandate = p.client.Mandate()
			return
		}
		_ = p.Sleep(ctx, 250*time.Millisecond)
	}
}

// mayLoseRecords reports whether a majority of managers would keep theirs. To keep
// that simple, only one ever loses them.
func (w *world) mayLoseRecords() bool { return len(w.mandate.Managers) >= 3 && !w.recordsLost }

func (n *node) loseRecords() {
	n.crash()
	n.log("%s loses the managers' records", n.name)
	n.managerDisk, n.recordsLost = nil, true
}

// A backup is a manager's two stores at one moment.
type backup struct{ records, archive kv.Batch }

func (n *node) backUp() backup {
	n.log("%s is backed up", n.name)
	return backup{records: n.managerDisk.contents(manager.RecordPrefix), archive: n.disk.contents(nil)}
}

// restore has the node's machine replaced by one with only a backup.
func (n *node) restore(from backup) {
	n.wipe()
	n.log("%s is restored", n.name)
	n.managerDisk = n.newDisk()
	n.mandate = board.FirstMandate(n.ownerKey, n.mandate.Generation+1, board.Lineage(n.Uint64()), n.peer())
	n.disk.Write(from.archive)
	n.managerDisk.Write(slices.Concat(from.records, cabinet.Found(n.mandate, n.managerDisk.id)))
	n.joinedUnder = n.mandate
}

// isUnheardOf reports whether a group is of an earlier generation still.
func (w *world) isUnheardOf(group board.GroupID) bool {
	roster := w.auditor.latest[group]
	return !roster.Retired && roster.Epoch.Generation() < w.mandate.Generation
}
