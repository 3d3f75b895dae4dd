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

// A volunteer is a peer as the nemesis knows it.
type volunteer struct {
	*home
	away     bool
	harm     harm      // its latest
	back     time.Time // when it is due, or came
	newcomer bool      // a roster may still name it with a store that is gone
}

// A nemesis harms volunteers, but leaves each group a live full member with its store.
type nemesis struct {
	network    *network
	volunteers []*volunteer
	choices    *rand.Rand

	counts          [harms]int
	mains, mostAway int
	diary           []string
}

func newNemesis(n *network, homes []*home) *nemesis {
	x := &nemesis{network: n, choices: rand.New(rand.NewPCG(*chaosSeed, 0))}
	for _, h := range homes {
		x.volunteers = append(x.volunteers, &volunteer{home: h})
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
		for _, v := range x.volunteers {
			if v.away && time.Now().After(v.back) {
				x.restore(v)
			}
		}
	}
}

func (x *nemesis) upTo(longest time.Duration) time.Duration {
	return time.Duration(x.choices.Int64N(int64(longest)))
}

func (x *nemesis) strike() {
	groups := x.survey()
	for range 1 + x.choices.IntN(mostAtOnce) {
		// Half of the blows are aimed at a main.
		v := x.volunteers[x.choices.IntN(len(x.volunteers))]
		if main := x.find(groups[x.choices.IntN(len(groups))].Members[0]); x.choices.IntN(2) == 0 && main != nil {
			v = main
		}
		if v.away {
			continue
		}
		if v.away = true; !x.allSurvive(groups) {
			v.away = false
			continue
		}
		// Short outages end while the group is still changing, so they are the likelier.
		v.harm, v.back = harm(x.choices.IntN(int(harms))), time.Now().Add(min(x.upTo(longestOutage), x.upTo(longestOutage)))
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
		if slices.ContainsFunc(groups, func(g group) bool { return g.Members[0] == v.Peer }) {
			x.mains++
		}
	}
	x.mostAway = max(x.mostAway, x.away())
}

func (x *nemesis) restore(v *volunteer) {
	switch {
	case v.harm == dismissed && v.peer.running() && time.Since(v.back) < patience:
		return
	case v.harm == dismissed:
		v.peer.awaitCleanExit(v.t)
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
	v.away, v.back = false, time.Now()
	x.counts[v.harm]++
}

// survey returns the groups. It reads the logs first, so that no roster that it
// returns is older than a newcomer's first place.
func (x *nemesis) survey() []group {
	for _, v := range x.volunteers {
		v.newcomer = v.newcomer && !v.logged("serving group")
	}
	return x.network.status().Groups
}

func (x *nemesis) allSurvive(groups []group) bool {
	sound := func(peer peerID) bool {
		v := x.find(peer)
		return v == nil || (!v.away && !v.newcomer && time.Since(v.back) > convalescence)
	}
	return !slices.ContainsFunc(groups, func(g group) bool { return !slices.ContainsFunc(g.Members, sound) })
}

// find returns nil for the manager.
func (x *nemesis) find(peer peerID) *volunteer {
	if at := slices.IndexFunc(x.volunteers, func(v *volunteer) bool { return v.Peer == peer }); at >= 0 {
		return x.volunteers[at]
	}
	return nil
}

func (x *nemesis) away() (count int) {
	for _, v := range x.volunteers {
		if v.away {
			count++
		}
	}
	return count
}

func (x *nemesis) note(v *volunteer, what string) {
	x.diary = append(x.diary, fmt.Sprintf("%s %s (%s) %s", time.Now().Format(time.StampMilli), v.name, v.short(), what))
}

func (x *nemesis) faults() (total int) {
	for _, count := range x.counts {
		total += count
	}
	return total
}

func (x *nemesis) String() string {
	return fmt.Sprintf("%d faults: %d killed, %d stopped, %d ended politely, %d wiped; %d hit a main, and up to %d peers were away at once",
		x.faults(), x.counts[killed], x.counts[paused], x.counts[dismissed], x.counts[wiped], x.mains, x.mostAway)
}
