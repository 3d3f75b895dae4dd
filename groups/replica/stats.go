package replica

import (
	"kairan/board"
	"kairan/groups/wire"
)

// Stats are how a replica stands, for whoever watches over its peer.
type Stats struct {
	Stored       int64 // bytes
	Room         int64
	Ailment      wire.Report_Ailment
	ManagerHeard bool
	Parts        []Part
}

// A Part is what a peer does for one group.
type Part struct {
	Group board.GroupID
	Epoch board.Epoch
	Role  string // main, sub, joining, archive, recruit or former
}

// Stats returns them as of the last flush.
func (r *Replica) Stats() Stats {
	stats := Stats{Stored: r.stored, Room: max(r.room(), 0), Ailment: r.ailment(), ManagerHeard: r.atlas.term != 0 && !r.atlas.missed}
	for _, m := range r.members {
		if m.role != nil || m.tip().seq > 0 {
			stats.Parts = append(stats.Parts, Part{Group: m.group, Epoch: m.roster.Epoch, Role: m.roleName()})
		}
	}
	return stats
}

func (m *member) roleName() string {
	switch {
	case m.place() == 0:
		return "main"
	case m.isFull():
		return "sub"
	case m.place() > 0:
		return "joining"
	case m.isArchive():
		return "archive"
	case m.role != nil:
		return "recruit"
	default:
		return "former"
	}
}
