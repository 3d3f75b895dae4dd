package txn

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"kairan/coord/internal/testnet"
)

// A workload is 8 clients, who each start a transaction as soon as their last has ended.
type workload struct {
	accounts int
	program  func(b *bank, from, to Object) program
	deposits bool // to every account at every step
}

const clients, transactions = 8, 200

func writing(_ *bank, from, to Object) program { return pay(from, to, 1) }

func checking(_ *bank, from, to Object) program { return both(audit(from), pay(from, to, 1)) }

func mostlyReading(b *bank, from, to Object) program {
	if b.Rand.IntN(10) == 0 {
		return checking(b, from, to)
	}
	return audit(from, to)
}

type cost struct {
	commits, aborts int
	time, slowest   time.Duration // of all, and of one
	depositWait     time.Duration // the mean
}

func (load workload) measure(t *testing.T, method Method) (c cost) {
	b := newBank(t, 1, load.accounts)
	start, began := b.Now, map[*order]time.Time{}
	for len(b.orders) < transactions || len(began) > 0 {
		for len(b.orders) < transactions && len(began) < clients {
			pair := b.pick(2)
			began[b.start(method, load.program(b, pair[0], pair[1]))] = b.Now
		}
		if load.deposits {
			for _, account := range b.accounts {
				b.deposit(account)
			}
		}
		b.Run(testnet.Step)
		for o, since := range began {
			if o.ended() {
				c.slowest = max(c.slowest, b.Now.Sub(since))
				delete(began, o)
			}
		}
	}
	c.time = b.Now.Sub(start)
	b.finish()
	for _, wait := range b.waits {
		c.depositWait += wait / time.Duration(len(b.waits))
	}
	c.commits, c.aborts = len(b.receipts()), b.aborts()
	return c
}

func (load workload) compare(t *testing.T, name string) (locking, timestamp, optimistic cost) {
	var costs [methods]cost
	for method := range methods {
		c := load.measure(t, method)
		t.Logf("%-18s %-10s %3d commits, %4d aborts, in %5.1f s, slowest %.2f s, deposits wait %3d ms", name, methodNames[method],
			c.commits, c.aborts, c.time.Seconds(), c.slowest.Seconds(), c.depositWait.Milliseconds())
		costs[method] = c
	}
	return costs[Locking], costs[Timestamp], costs[Optimistic]
}

// The assertions are what docs/algorithms.md concludes from the figures.
func TestCostOfTheControls(t *testing.T) {
	locking, timestamp, optimistic := workload{1000, checking, false}.compare(t, "low")
	for _, c := range []cost{locking, timestamp, optimistic} {
		assert.Equal(t, transactions, c.commits)
		assert.InEpsilon(t, locking.time, c.time, 0.05)
	}

	for _, load := range []struct {
		name string
		workload
	}{
		{"high", workload{6, checking, false}},
		{"high, only writes", workload{6, writing, false}},
		{"high, mostly reads", workload{6, mostlyReading, false}},
	} {
		locking, timestamp, optimistic = load.compare(t, load.name)
		assert.Equal(t, 3*transactions, locking.commits+timestamp.commits+optimistic.commits)
		assert.IsIncreasing(t, []int{timestamp.aborts, optimistic.aborts, locking.aborts}, load.name)
	}

	locking, timestamp, optimistic = workload{6, writing, true}.compare(t, "busy, only writes")
	assert.Less(t, optimistic.time, min(locking.time, timestamp.time))
	assert.Less(t, optimistic.depositWait, min(locking.depositWait, timestamp.depositWait))

	locking, timestamp, optimistic = workload{6, checking, true}.compare(t, "busy")
	assert.Equal(t, transactions, locking.commits)
	assert.Less(t, optimistic.commits, transactions/10)
}
