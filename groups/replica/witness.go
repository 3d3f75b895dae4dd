package replica

import (
	"maps"
	"slices"

	"kairan/board"
	"kairan/coord/txn"
	"kairan/groups"
	"kairan/groups/wire"
)

// What a peer tells a manager that has been restored from a backup.

// placementsPerPage keeps a page of the longest titles within one write of the manager's log.
const placementsPerPage = 200

// mostRostersTold keeps a testimony within one message.
const mostRostersTold = 2000

// A testimony is due once the mandate that fences off older generations is durable.
type testimony struct {
	wanted bool
	write  groups.WriteID
}

func (r *Replica) testify() {
	if !r.testimony.wanted || !r.Durable(r.testimony.write) {
		return
	}
	r.testimony = testimony{}
	known := &wire.Atlas{Charter: r.atlas.charter.Seal}
	message := &wire.Message{Kind: &wire.Message_Testimony{Testimony: &wire.Testimony{Lineage: uint64(r.atlas.mandate.Lineage), Store: r.Store[:], Atlas: known}}}
	for _, roster := range r.rosters() {
		known.Rosters, message.Contacts = append(known.Rosters, roster.Seal), append(message.Contacts, wire.ContactsOf(roster)...)
	}
	for _, group := range slices.Backward(slices.Sorted(maps.Keys(r.retired))) {
		if len(known.GetRosters()) < mostRostersTold {
			known.Rosters = append(known.Rosters, r.retired[group].Seal)
		}
	}
	r.Send(r.atlas.leader, message)
}

// answerAudit lists the group's threads, once no vote can add to them.
func (m *member) answerAudit(audit *wire.Audit) {
	if board.Epoch(audit.GetEpoch()) != m.roster.Epoch || (!m.roster.Closed && (m.site() == nil || len(m.votes) > 0)) {
		return
	}
	page, next := m.catalog.Page(audit.GetAfter(), placementsPerPage)
	audited := &wire.Audited{Audit: audit, Next: next}
	for _, card := range page {
		if audited.Placements = append(audited.Placements, card.Placement.Seal); card.Closed {
			audited.Closed = append(audited.Closed, card.ID[:])
		}
	}
	m.Send(m.atlas.leader, &wire.Message{Kind: &wire.Message_Audited{Audited: audited}})
}

// fate tells a restored manager whether a transaction has committed here.
func (m *member) fate(id txn.ID) *wire.Liaison {
	_, committed, err := m.disk.Get(m.shelf.commit(id))
	if err != nil {
		_ = m.noteDamage(err) // the next main will be asked
		return &wire.Liaison{}
	}
	return &wire.Liaison{Kind: &wire.Liaison_Fate{Fate: &wire.Fate{Txn: uint64(id), Committed: committed}}}
}

func (m *member) tell(liaison *wire.Liaison) {
	liaison.Group, liaison.Epoch, liaison.Batches = uint32(m.group), uint64(m.roster.Epoch), m.base.seq
	m.Send(m.atlas.leader, &wire.Message{Kind: &wire.Message_FromMain{FromMain: liaison}})
}
