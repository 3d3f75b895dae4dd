package peer

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"kairan/groups"
	"kairan/groups/cabinet"
	"kairan/groups/home"
	"kairan/groups/manager"
	"kairan/groups/wire"
)

// Metrics returns what Prometheus may know of the peer. Nothing is worked out
// until it is gathered.
func (p *Peer) Metrics() prometheus.Gatherer {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), collector{p})
	return registry
}

type collector struct{ *Peer }

// Describe names nothing, since what there is to tell changes with the peer's roles.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(metrics chan<- prometheus.Metric) {
	s := scrape(metrics)
	s.gauge("connected_peers", "Admitted peers that listen and are connected to this one, up to 256.", float64(len(c.host.Met())))
	if entries, err := c.outbox.List(); err == nil { // else the outbox logs why
		posts := map[home.Fate]int{home.Waiting: 0, home.Refused: 0}
		for _, entry := range entries {
			posts[entry.Fate]++
		}
		for fate, count := range posts {
			s.gauge("outbox_posts", "Posts in this home's outbox.", float64(count), label{"state", string(fate)})
		}
	}
	if c.server == nil {
		return
	}
	s.replica(c.server.keeper.current())
	if seat := c.server.manager.seat.Load(); seat != nil {
		s.cabinet(seat)
	}
}

// A scrape takes the metrics of one moment.
type scrape chan<- prometheus.Metric

type label struct{ name, value string }

func (s scrape) add(kind prometheus.ValueType, name, help string, value float64, labels []label) {
	fixed := prometheus.Labels{}
	for _, l := range labels {
		fixed[l.name] = l.value
	}
	s <- prometheus.MustNewConstMetric(prometheus.NewDesc("kairan_"+name, help, nil, fixed), kind, value)
}

func (s scrape) gauge(name, help string, value float64, labels ...label) {
	s.add(prometheus.GaugeValue, name, help, value, labels)
}

func (s scrape) counter(name, help string, count uint64, labels ...label) {
	s.add(prometheus.CounterValue, name, help, float64(count), labels)
}

func (s scrape) flag(name, help string, set bool, labels ...label) {
	value := 0.0
	if set {
		value = 1
	}
	s.gauge(name, help, value, labels...)
}

// machine tells what both machines have in common, and returns answered.
func (s scrape) machine(name string, events groups.Events, counted tally, answered bool) bool {
	part := label{"part", name}
	if s.flag("responsive", "Whether this part of the peer answered the scrape in time.", answered, part); !answered {
		return false
	}
	for _, event := range events {
		s.counter("events_total", "Events of the log, whatever its level.", counted.events[event], label{"event", event.Name})
	}
	for kind, count := range counted.refusals {
		s.counter("refusals_total", "Requests that this peer refused.", count, part, label{"kind", string(kind)})
	}
	return true
}

func (s scrape) replica(t *tenure) {
	s <- t.postTimes
	stats, counted, answered := inspect(t.driver, t.replica.Stats)
	if !s.machine("replica", groups.ReplicaEvents, counted, answered) {
		return
	}
	s.counter("reads_total", "Pages of posts that this peer has served.", counted.pages)
	s.gauge("stored_bytes", "Bytes of threads that this peer holds.", float64(stats.Stored))
	s.gauge("room_bytes", "Bytes that its disk and its quota still allow.", float64(stats.Room))
	s.flag("manager_heard", "Whether a leading manager has been heard in the last 10 seconds.", stats.ManagerHeard)
	for cause, ailment := range map[string]wire.Report_Ailment{
		"damaged": wire.Report_AILMENT_DAMAGED, "stuck": wire.Report_AILMENT_STUCK, "full": wire.Report_AILMENT_FULL,
	} {
		s.flag("ailing", "Whether this peer's store makes it ask to be replaced.", stats.Ailment == ailment, label{"cause", cause})
	}
	for _, part := range stats.Parts {
		group := label{"group", fmt.Sprint(part.Group)}
		s.gauge("group_role", "What this peer does for a group.", 1, group, label{"role", part.Role})
		s.gauge("group_epoch", "The newest epoch of a group that this peer has entered.", float64(part.Epoch), group)
	}
}

func (s scrape) cabinet(seat *seat) {
	stats, counted, answered := inspect(seat.driver, seat.cabinet.Stats)
	if !s.machine("manager", groups.ManagerEvents, counted, answered) || !stats.Managing {
		return
	}
	s.managers(stats)
	if stats.Network != nil {
		s.network(stats.Network)
	}
}

func (s scrape) managers(stats cabinet.Stats) {
	s.flag("manager_leading", "Whether this manager leads.", stats.Network != nil)
	s.flag("manager_has_leader", "Whether this manager knows of a leader.", stats.HasLeader)
	s.gauge("manager_term", "The managers' Raft term.", float64(stats.Term))
	s.gauge("manager_voters", "Managers that vote.", float64(stats.Voters))
}

func (s scrape) network(stats *manager.Stats) {
	for condition, count := range stats.Groups {
		s.gauge("network_groups", "The network's groups.", float64(count), label{"state", string(condition)})
	}
	for peer, batches := range stats.ArchiveLag {
		s.gauge("network_archive_lag_batches", "Confirmed batches that a manager's archive lacks, by the last reports.", float64(batches), label{"manager", peer.String()})
	}
	s.gauge("network_live_voters", "Managers that vote and that the leader hears, itself included.", float64(stats.Live))
	s.gauge("network_threads", "Threads in the directory.", float64(stats.Threads))
	s.gauge("network_authors", "People who have joined.", float64(stats.Authors))
	s.gauge("network_peers", "Peers that are running.", float64(stats.Peers))
	s.gauge("network_idle_volunteers", "Volunteers that are in no group and could join one.", float64(stats.Idle))
	s.gauge("network_load", "Posts and reads a second, in all groups.", float64(stats.Load))
	s.gauge("network_plans", "Splits, merges and moves under way.", float64(stats.Plans))
}

// inspectWithin keeps a machine that hangs from failing a whole scrape.
const inspectWithin = 2 * time.Second

// inspect has the stepping goroutine take a look, and reports whether it did in time.
func inspect[T any](d *driver, look func() T) (seen T, _ tally, answered bool) {
	type finding struct {
		seen  T
		tally tally
	}
	ctx, cancel := context.WithTimeout(d.peer.alive, inspectWithin)
	defer cancel()
	found := make(chan finding, 1)
	select {
	case d.events <- func(time.Time) { found <- finding{look(), d.tally.clone()} }:
	case <-ctx.Done():
	}
	select {
	case f := <-found:
		return f.seen, f.tally, true
	case <-ctx.Done():
		return seen, tally{}, false
	}
}
