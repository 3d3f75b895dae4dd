package txn

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/coord"
	"kairan/coord/internal/testnet"
)

var allMethods = []Method{Locking, Timestamp, Optimistic}

func eachMix(t *testing.T, test func(*testing.T, []Method)) {
	eachMethod(t, func(t *testing.T, method Method) { test(t, []Method{method}) })
	t.Run("mixed", func(t *testing.T) { test(t, allMethods) })
}

func (b *bank) anyProgram() program {
	a, n := b.pick(3), 1+b.Rand.IntN(opening)
	programs := []program{
		pay(a[0], a[1], n), payHalf(a[0], a[1]), payIfRicher(a[0], a[1], a[2]), payFromEither(a[0], a[1], a[2], n),
		both(probe(a[0], n), pay(a[1], a[2], 1)), audit(b.accounts...),
	}
	return programs[b.Rand.IntN(len(programs))]
}

// trade keeps a few transactions running for d, with deposits beside them.
func (b *bank) trade(d time.Duration, mix []Method) {
	for range d / testnet.Step {
		if slices.Contains(b.Live(), 0) && b.coordinator().Running() < 5 {
			b.start(mix[b.Rand.IntN(len(mix))], b.anyProgram())
		}
		if b.Rand.IntN(8) == 0 {
			b.deposit(b.pick(1)[0])
		}
		b.Run(testnet.Step)
	}
}

// storm alternates between faults and lulls, in which late messages meet new commits.
func storm(t *testing.T, seed uint64, mix []Method, planted bug) *bank {
	b := newBank(t, seed, 4+int(seed%6))
	b.bug, b.diskLag = planted, 0.6*b.Rand.Float64()
	b.survivors = func(unsynced int) int { return b.Rand.IntN(unsynced + 1) }
	for range 3 {
		b.Storm()
		b.trade(3*time.Second, mix)
		b.Faults = testnet.Faults{Restart: 1, Repeat: b.Faults.Repeat, Delay: 0.05}
		b.trade(2*time.Second, mix)
	}
	b.heal()
	return b
}

func TestCommitsAreSerializableInAStorm(t *testing.T) {
	eachMix(t, func(t *testing.T, mix []Method) {
		storms, commits := 0, 0
		testnet.Seeds(t, func(t *testing.T, seed uint64) {
			b := storm(t, seed, mix, "")
			storms, commits = storms+1, commits+len(b.receipts())
			require.NoError(t, b.check())

			last := b.start(mix[0], audit(b.accounts...))
			b.finish()
			require.NoError(t, last.failure)
		})
		assert.GreaterOrEqual(t, commits, 5*storms, "too little got through to prove anything")
		t.Logf("%d commits in %d storms", commits, storms)
	})
}

func TestTheCheckerObjectsToPlantedBugs(t *testing.T) {
	for planted, objection := range map[bug]error{
		noRecheck:     errNotSerial,
		pushyDeposits: errNotSerial,
		oneMark:       errNotOnce,
		hastyMail:     errNotAtomic,
	} {
		t.Run(string(planted), func(t *testing.T) {
			for seed := range uint64(200) {
				if errors.Is(storm(t, seed, allMethods, planted).check(), objection) {
					return
				}
			}
			t.Fatalf("no storm ended in %q", objection)
		})
	}
}

// Without faults or deposits, locks are enough: the recheck is only their safety net.
func TestLockingIsSerializableWithoutTheRecheck(t *testing.T) {
	testnet.Seeds(t, func(t *testing.T, seed uint64) {
		b := newBank(t, seed, 5)
		b.bug = noRecheck
		b.trade(3*time.Second, []Method{Locking})
		b.finish()
	})
}

// A death is one way to interrupt a payment between sites 1 and 2.
type death struct {
	victims  []coord.Node
	step     int  // of all the writes, syncs and sends that the payment takes
	powerCut bool // unsynced writes are lost
	downtime time.Duration
}

// strike reports whether the payment had that many steps, and whether it was made.
func (d death) strike(t *testing.T, method Method) (struck, paid bool) {
	b, steps := newBank(t, 0, 2), 0
	if !d.powerCut {
		b.survivors = func(unsynced int) int { return unsynced }
	}
	b.step = func() {
		if steps++; steps == d.step {
			for _, n := range d.victims {
				b.Nodes[n].dead = true
				b.Crash(n)
			}
		}
	}
	b.start(method, payHalf(b.accounts[0], b.accounts[1]))
	b.Await("the death", func() bool { return steps >= d.step || b.quiet() })
	struck = steps >= d.step
	b.Run(d.downtime)
	b.heal()

	require.NoError(t, b.check(), "%+v", d)
	paid = len(b.receipts()) == 1
	want := map[bool][]int{true: {opening / 2, opening + opening/2}, false: {opening, opening}}[paid]
	require.Equal(t, want, b.balances(), "%+v", d)
	return struck, paid
}

func TestADeathAtAnyStepLeavesAllOrNothing(t *testing.T) {
	eachMethod(t, func(t *testing.T, method Method) {
		for _, victims := range [][]coord.Node{{0}, {1}, {2}, {0, 1}, {0, 2}, {1, 2}, {0, 1, 2}} {
			t.Run(fmt.Sprint(victims), func(t *testing.T) {
				for _, d := range []death{{}, {powerCut: true}, {downtime: 2 * lease}, {powerCut: true, downtime: 2 * lease}} {
					d.victims = victims
					d.atEveryStep(t, method)
				}
			})
		}
	})
}

func (d death) atEveryStep(t *testing.T, method Method) {
	var outcomes []bool
	for d.step = 1; ; d.step++ {
		struck, paid := d.strike(t, method)
		if !struck {
			break
		}
		outcomes = append(outcomes, paid)
	}
	require.Len(t, outcomes, 26, "14 messages, and 6 writes with their syncs")
	if d.victims[0] == 0 {
		require.Equal(t, []bool{false, true}, slices.Compact(outcomes), "one step decides: %+v", d)
	} else {
		require.NotContains(t, outcomes, false, "a site that returns in time costs nothing: %+v", d)
	}
}
