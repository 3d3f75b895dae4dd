package sim

import (
	"slices"
	"time"

	"kairan/board"
	"kairan/groups/manager"
)

func (w *world) stormyWeather() weather {
	delay := pick(w, time.Millisecond, 10*time.Millisecond, 60*time.Millisecond)
	return weather{
		loss:     pick(w, 0, 0.01, 0.1),
		repeat:   pick(w, 0, 0.02, 0.2),
		straggle: pick(w, 0, 0.002, 0.02),
		delay:    delay,
		jitter:   pick(w, delay/10, delay),
		sync:     pick(w, 200*time.Microsecond, 5*time.Millisecond, 50*time.Millisecond),
		slowSync: pick(w, 50*time.Millisecond, 400*time.Millisecond),
	}
}

// strike brings one fault down on the world. Each ends by itself, or in the calm.
func (w *world) strike() {
	victim, lasting := w.victim(), w.between(0, pick(w, 20*time.Millisecond, time.Second, 5*time.Second))
	switch w.IntN(12) {
	case 0, 1, 2, 3:
		victim.crash()
		w.after(lasting, victim.start)
	case 4:
		for _, n := range w.nodes {
			n.crash()
			w.after(w.between(0, lasting), n.start)
		}
	case 5, 6:
		if w.mayLose(victim) {
			victim.wipe()
			w.after(lasting, victim.start)
		}
	case 7, 8:
		victim.pause()
		w.after(lasting, victim.resume)
	case 9, 10:
		w.partition(victim, lasting)
	default:
		victim.skew += pick(w, -2*time.Second, 3*time.Second, time.Hour)
		w.log("%s's clock jumps", victim.name)
	}
}

// victim prefers a peer that has something to lose.
func (w *world) victim() *node {
	if roster, ok := w.auditor.latest[1]; ok && w.chance(0.6) {
		return w.byPeer[pick(w, roster.Main(), pick(w, roster.Members...).Peer)]
	}
	return pick(w, w.nodes...)
}

// partition cuts some of a node's links, in one direction or both.
func (w *world) partition(victim *node, lasting time.Duration) {
	share := pick(w, 0.3, 1)
	cut := func(from, to *node) {
		if from != to && w.chance(share) {
			w.log("%s cannot hear %s", to.name, from.name)
			to.deaf[from] = true
			w.after(lasting, func() { delete(to.deaf, from) })
		}
	}
	in, out := w.chance(0.7), w.chance(0.7)
	for _, other := range w.nodes {
		if in {
			cut(other, victim)
		}
		if out {
			cut(victim, other)
		}
	}
}

func (n *node) wipe() {
	n.crash()
	n.log("%s loses its disk", n.name)
	n.lostDisks = append(n.lostDisks, n.disk)
	n.newDisk()
}

// mayLose reports whether every group would keep a full copy without a node's
// disk. Nothing is promised beyond that.
func (w *world) mayLose(victim *node) bool {
	if victim.isManager() || w.nodes[0].process == nil {
		return false
	}
	// The manager's newest lists may not be saved yet, so the older ones count too.
	rosters := w.managing().Rosters()
	for _, roster := range w.auditor.latest {
		rosters = append(rosters, roster)
	}
	return !slices.ContainsFunc(rosters, func(roster board.Roster) bool {
		return !slices.ContainsFunc(roster.Members, func(m board.Member) bool {
			return !m.Joining && m.Peer != victim.peer() && w.byPeer[m.Peer].store == m.Store
		})
	})
}

func (w *world) managing() *manager.Manager { return w.nodes[0].manager.machine.(*manager.Manager) }

// calm ends every fault.
func (w *world) calm() {
	w.log("the calm begins")
	w.weather = fairWeather
	for _, n := range w.nodes {
		clear(n.deaf)
		n.start()
		n.resume()
	}
}
