//go:build unix && chaos

package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

const (
	longestLull   = 2 * time.Second // between strikes
	longestOutage = 5 * time.Second
	mostAtOnce    = 3 // victims of one strike
	// convalescence is how long a peer that is back may still be evicted for
	// having been away.
	convalescence = time.Second
)

// A harm is a kind of fault.
type harm int

const (
	killed harm = iota
	paused
	dismissed
	wiped
	harms
)

// A victim is a peer as the nemesis knows it.
type victim struct {
	*home
	away     bool
	harm     harm      // its latest
	back     time.Time // when it is due, or came
	newcomer bool      // a roster may still name it with a store that is gone
}

// A nemesis harms volunteers, but leaves each group a live full member with its store.
// It harms the managers too, one at a time.
type nemesis struct {
	network    *network
	volunteers []*victim
	cabinet    []*victim
	choices    *rand.Rand
	leader     *victim   // as last seen, unless harmed since
	crowned    time.Time // when it was first seen to lead

	members, managers        tally
	mains, leaders, mostAway int
	diary                    []string
}

func newNemesis(n *network, volunteers, managers []*home) *nemesis {
	x := &nemesis{network: n, choices: rand.New(rand.NewPCG(*chaosSeed, 0))}
	for _, h := range volunteers {
		x.volunteers = append(x.volunteers, &victim{home: h})
	}
	for _, h := range managers {
		x.cabinet = append(x.cabinet, &victim{home: h})
	}
	n.t.Cleanup(func() {
		if n.t.Failed() {
			n.t.Logf("the faults:\n%s", strings.Join(x.diary, "\n"))
		}
	})
	return x
}

// run does harm for a time, or until the test fails, and then brings everyone back.
func (x *nemesis) run(length time.Duration) {
	var next time.Time
	end := time.Now().Add(length)
	harming := func() bool { return time.Now().Before(end) && !x.network.t.Failed() }
	for pace := time.Tick(pollEvery); harming() || x.away() > 0; <-pace {
		if harming() && time.Now().After(next) {
			x.strike()
			next = time.Now().Add(x.upTo(longestLull))
		}
		for _, v := range x.everyone() {
			if v.away && time.Now().After(v.back) {
				x.restore(v)
			}
		}
	}
}

func (x *nemesis) upTo(longest time.Duration) time.Duration {
	return time.Duration(x.choices.Int64N(int64(longest)))
}

// strike asks all that it needs first, since a status waits for those who are stopped.
func (x *nemesis) strike() {
	leader := x.leaderOfAll()
	groups := x.survey()
	if x.strikeVolunteers(groups); leader != nil {
		x.strikeManager(leader, groups)
	}
}

// leaderOfAll returns nil unless every manager votes, so a majority outlives one more fault.
// It also spares a leader just elected, whose silence is taken for loading for 10 s.
func (x *nemesis) leaderOfAll() *victim {
	if slices.ContainsFunc(x.cabinet, func(v *victim) bool { return v.away }) {
		return nil
	}
	leader, err := x.network.checkCabinet()
	if err != nil {
		return nil
	}
	if seen := x.find(leader.Peer); seen != x.leader {
		x.leader, x.crowned = seen, time.Now()
	}
	if time.Since(x.crowned) < convalescence {
		return nil
	}
	return x.leader
}

func (x *nemesis) strikeVolunteers(groups []group) {
	for range 1 + x.choices.IntN(mostAtOnce) {
		// Half of the blows are aimed at a main.
		v := x.volunteers[x.choices.IntN(len(x.volunteers))]
		if main := x.find(groups[x.choices.IntN(len(groups))].Members[0]); x.choices.IntN(2) == 0 && main.role() == aMember {
			v = main
		}
		if v.away {
			continue
		}
		if v.away = true; !x.allSurvive(groups) {
			v.away = false
			continue
		}
		x.hurt(v)
		if slices.ContainsFunc(groups, func(g group) bool { return g.Members[0] == v.Peer }) {
			x.mains++
		}
	}
}

func (x *nemesis) strikeManager(leader *victim, groups []group) {
	// Half of the blows are aimed at the leader.
	v := x.cabinet[x.choices.IntN(len(x.cabinet))]
	if x.choices.IntN(2) == 0 {
		v = leader
	}
	if v.away = true; !x.allSurvive(groups) { // it may be filling in
		v.away = false
	} else if x.hurt(v); v == leader {
		x.leader = nil
		x.leaders++
	}
}

func (x *nemesis) hurt(v *victim) {
	// Short outages end while the group is still changing, so they are the likelier.
	v.away, v.harm, v.back = true, harm(x.choices.IntN(int(harms))), time.Now().Add(min(x.upTo(longestOutage), x.upTo(longestOutage)))
	switch v.harm {
	case paused:
		x.note(v, "is stopped")
		v.pause()
	case dismissed:
		x.note(v, "is asked to leave")
		v.dismiss()
	default:
		x.note(v, "is killed")
		v.kill()
	}
	x.mostAway = max(x.mostAway, x.away())
}

func (x *nemesis) restore(v *victim) {
	switch {
	case v.harm == dismissed && v.peer.running() && time.Since(v.back) < patience:
		return
	case v.harm == dismissed:
		v.peer.awaitCleanExit(v.t)
	case v.harm == wiped && v.role() == theManager:
		x.note(v, "loses its records")
		erase(v.t, v.records())
	case v.harm == wiped && x.allSurvive(x.survey()):
		x.note(v, "is wiped")
		v.wipe()
		v.newcomer = true
	case v.harm == wiped: // whoever was spared has been evicted since
		v.harm = killed
	}
	if x.note(v, "returns"); v.harm == paused {
		v.resume()
	} else {
		v.start()
	}
	if v.away, v.back = false, time.Now(); v.role() == theManager {
		x.managers[v.harm]++
	} else {
		x.members[v.harm]++
	}
}

// survey returns the groups. It reads the logs first, so that no roster that it
// returns is older than a newcomer's first place.
func (x *nemesis) survey() []group {
	for _, v := range x.volunteers {
		v.newcomer = v.newcomer && !v.logged("serving group")
	}
	return x.network.awaitStatus("a leader", func(status) bool { return true }).Groups
}

func (x *nemesis) allSurvive(groups []group) bool {
	sound := func(peer peerID) bool {
		v := x.find(peer)
		return !v.away && !v.newcomer && time.Since(v.back) > convalescence
	}
	return !slices.ContainsFunc(groups, func(g group) bool { return !slices.ContainsFunc(g.Members, sound) })
}

func (x *nemesis) everyone() []*victim { return slices.Concat(x.volunteers, x.cabinet) }

func (x *nemesis) find(peer peerID) *victim {
	return find(x.network.t, x.everyone(), func(v *victim) bool { return v.Peer == peer })
}

func (x *nemesis) away() (count int) {
	for _, v := range x.everyone() {
		if v.away {
			count++
		}
	}
	return count
}

func (x *nemesis) note(v *victim, what string) {
	x.diary = append(x.diary, fmt.Sprintf("%s %s (%s) %s", time.Now().Format(time.StampMilli), v.name, v.short(), what))
}

func (x *nemesis) String() string {
	return fmt.Sprintf("Volunteers: %s; %d hit a main\nManagers: %s; %d hit the leader\nUp to %d peers were away at once",
		x.members, x.mains, x.managers, x.leaders, x.mostAway)
}

// A tally counts faults by their harm.
type tally [harms]int

func (t tally) total() (total int) {
	for _, count := range t {
		total += count
	}
	return total
}

func (t tally) String() string {
	return fmt.Sprintf("%d faults: %d killed, %d stopped, %d ended politely, %d wiped", t.total(), t[killed], t[paused], t[dismissed], t[wiped])
}
