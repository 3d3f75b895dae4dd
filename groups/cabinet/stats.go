package cabinet

import (
	"go.etcd.io/raft/v3"

	"kairan/groups/manager"
)

// Stats are how one manager stands among the others.
type Stats struct {
	Managing  bool // false once the mandate has left this peer out
	Term      uint64
	Voters    int
	HasLeader bool
	Network   *manager.Stats // nil unless this one leads
}

// Stats returns them as of now.
func (c *Cabinet) Stats() Stats {
	status := c.node.BasicStatus()
	stats := Stats{Managing: c.mandate.Has(c.self) && !c.isDormant(), Term: status.GetTerm(), HasLeader: status.Lead != raft.None}
	for _, seat := range c.seats() {
		if seat.GetVoter() {
			stats.Voters++
		}
	}
	if c.office != nil {
		stats.Network = new(c.office.manager.Stats())
	}
	return stats
}
