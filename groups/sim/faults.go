package sim

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"kairan/board"
)

func (w *world) stormyWeather() weather {
	delay := pick(w, time.Millisecond, 10*time.Millisecond, 60*time.Millisecond)
	return weather{
		loss:       pick(w, 0, 0.01, 0.1),
		repeat:     pick(w, 0, 0.02, 0.2),
		straggle:   pick(w, 0, 0.002, 0.02),
		tidyDeaths: pick(w, 0, 0.5, 1),
		delay:      delay,
		jitter:     pick(w, delay/10, delay),
		sync:       pick(w, 200*time.Microsecond, 5*time.Millisecond, 50*time.Millisecond),
		slowSync:   pick(w, 50*time.Millisecond, 400*time.Millisecond),
	}
}

// strike brings one fault down on the world. Each ends by itself, or in the calm.
func (w *world) strike() {
	victim, lasting := w.victim(), w.between(0, pick(w, 20*time.Millisecond, time.Second, 5*time.Second))
	switch w.IntN(20) {
	case 0, 1, 2, 3:
		w.blackout([]*node{victim}, lasting, lasting)
	case 4:
		w.blackout(w.nodes, 0, lasting)
	case 5:
		w.blackout(w.members(w.someGroup()), 0, lasting)
	case 6:
		w.strikeManagers(lasting)
	case 7, 8, 9:
		if w.mayLose(victim) {
			victim.wipe()
			w.after(lasting, victim.start)
		}
	case 10, 11:
		victim.pause()
		w.after(lasting, victim.resume)
	case 12, 13, 14, 15:
		w.partition(victim, lasting)
	case 16:
		victim.skew += pick(w, -2*time.Second, 3*time.Second, time.Hour)
		w.log("%s's clock jumps", victim.name)
	case 17:
		for _, n := range pick(w, []*node{victim}, w.members(w.someGroup())) {
			n.leave()
			w.after(lasting, n.start)
		}
	case 18:
		disk := victim.disk
		disk.room = 0
		w.log("%s's disk is full", victim.name)
		w.after(lasting, func() { disk.room = math.MaxInt64 })
	default:
		if w.scrubEvery < healWithin && w.mayLose(victim) && !victim.isManager() {
			victim.disk.rotten = true
			w.log("%s's disk rots", victim.name)
		}
	}
}

func (w *world) strikeManagers(lasting time.Duration) {
	switch victim := pick(w, w.auditor.leader, pick(w, w.managers()...)); {
	case w.mayLoseRecords() && w.chance(0.3):
		victim.loseRecords()
		w.after(lasting, victim.start)
	case len(w.mandate.Managers) > 1 && w.chance(0.7):
		w.blackout([]*node{victim}, lasting, 2*lasting)
	default:
		w.blackout(w.managers(), 0, lasting)
	}
}

// loseManager backs the founder up, and later has it lost with its disks and restored.
func (w *world) loseManager() {
	founder := w.nodes[0]
	if w.recordsLost {
		return
	}
	saved := founder.backUp()
	w.after(w.between(0, 4*time.Second), func() {
		if w.stormy && w.mayLose(founder) {
			founder.restore(saved)
			// At a new address, it takes some peers a while to find it.
			for _, n := range w.nodes {
				if late := pick(w, 0, 0, 0, 9*time.Second); late > 0 {
					w.cut(n, founder, late)
				}
			}
			w.after(w.between(0, time.Second), founder.start)
		}
	})
}

func (w *world) blackout(nodes []*node, least, most time.Duration) {
	for _, n := range nodes {
		n.crash()
		w.after(w.between(least, most), n.start)
	}
}

// abandon hides a group from the manager for so long that the owner gives it
// up, though its members may be posting among themselves all the while.
func (w *world) abandon() {
	const lasting = 9 * time.Second
	group := w.someGroup()
	if members := w.members(group); w.chance(0.5) {
		w.blackout(members, lasting, lasting+3*time.Second)
	} else {
		for _, n := range members {
			for _, manager := range w.managers() {
				w.cut(n, manager, lasting)
				w.cut(manager, n, lasting)
			}
		}
	}
	w.owner.do(func(ctx context.Context) {
		_ = w.owner.Sleep(ctx, lasting-time.Second)
		err := w.owner.recover(ctx, group)
		w.log("the owner has tried to recover group %d: %v", group, err)
	})
}

// someGroup picks one that has not retired.
func (w *world) someGroup() board.GroupID {
	live := slices.DeleteFunc(slices.Clone(w.auditor.groups), func(group board.GroupID) bool { return w.auditor.latest[group].Retired })
	if len(live) == 0 {
		return 1
	}
	return pick(w, live...)
}

// members returns the volunteers in a group's ring.
func (w *world) members(group board.GroupID) (members []*node) {
	for _, member := range w.auditor.latest[group].Members {
		if n := w.byPeer[member.Peer]; !n.isManager() {
			members = append(members, n)
		}
	}
	return members
}

// victim prefers a peer that has something to lose.
func (w *world) victim() *node {
	if roster, ok := w.auditor.latest[w.someGroup()]; ok && w.chance(0.6) {
		return w.byPeer[pick(w, roster.Main(), pick(w, roster.Members...).Peer)]
	}
	return pick(w, pick(w, w.nodes...), pick(w, w.nodes...), w.auditor.leader)
}

// partition cuts some of a node's links, in one direction or both.
func (w *world) partition(victim *node, lasting time.Duration) {
	share, in, out := pick(w, 0.3, 1), w.chance(0.7), w.chance(0.7)
	for _, other := range w.nodes {
		if in && w.chance(share) {
			w.cut(other, victim, lasting)
		}
		if out && w.chance(share) {
			w.cut(victim, other, lasting)
		}
	}
}

func (w *world) cut(from, to *node, lasting time.Duration) {
	if from != to {
		w.log("%s cannot hear %s", to.name, from.name)
		to.deaf[from] = true
		w.after(lasting, func() { delete(to.deaf, from) })
	}
}

// mayLose reports whether every group would keep a full copy without a node's
// store. Nothing is promised beyond that.
func (w *world) mayLose(victim *node) bool {
	if w.leader() == nil {
		return false
	}
	// The manager's newest lists may not be saved yet, so the older ones count too.
	rosters := slices.AppendSeq(w.rosters(), maps.Values(w.auditor.latest))
	return !slices.ContainsFunc(rosters, func(roster board.Roster) bool {
		if roster.Retired {
			return false
		}
		if roster.Closed {
			return victim.isManager() || roster.Place(victim.peer()) >= 0
		}
		return !slices.ContainsFunc(roster.Members, func(m board.Member) bool { return m.Peer != victim.peer() && w.holdsAll(m) })
	})
}

func (w *world) holdsAll(member board.Member) bool {
	disk := w.byPeer[member.Peer].disk
	return !member.Joining && disk.id == member.Store && !disk.rotten
}

// calm ends every fault.
func (w *world) calm() {
	w.log("the calm begins")
	w.weather, w.stormy = fairWeather, false
	for _, n := range w.nodes {
		clear(n.deaf)
		n.disk.room = math.MaxInt64
		if n.resume(); n.process != nil && n.leaving {
			n.crash()
		}
		n.start()
	}
}
