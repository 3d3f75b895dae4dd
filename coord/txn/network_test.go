package txn

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kairan/coord"
	"kairan/coord/internal/testnet"
)

const (
	sites    = 3
	patience = 5 * time.Second
)

var methodNames = [methods]string{"locking", "timestamp", "optimistic"}

func eachMethod(t *testing.T, test func(*testing.T, Method)) {
	for method := range methods {
		t.Run(methodNames[method], func(t *testing.T) { test(t, method) })
	}
}

// A bug takes one safeguard away, to show that the checker would notice.
type bug string

const (
	noRecheck     bug = "reads are not rechecked"
	oneMark       bug = "votes are not told apart"
	hastyMail     bug = "messages do not wait for the log"
	pushyDeposits bug = "deposits do not wait for pins"
)

// A bank is a coordinator, which is node 0, and its sites on a simulated network.
type bank struct {
	*testnet.Net[*host]
	t        *testing.T
	accounts []Object
	disks    [1 + sites]disk
	lives    uint32
	mail     []Message // all that was sent; the network carries its index
	orders   []*order
	waits    []time.Duration // of each deposit

	bug       bug
	veto      error                  // every site's answer to Vet
	diskLag   float64                // the chance that a sync takes another step
	survivors func(unsynced int) int // how many writes outlive a crash all the same
	step      func()                 // follows each write, sync and send
}

// An order is a job, and what became of it.
type order struct {
	program program
	ends    int // calls of Commit and Fail
	failure error
	learnt  string
}

func (o *order) ended() bool { return o.ends > 0 }

func newBank(t *testing.T, seed uint64, accounts int) *bank {
	b := &bank{t: t, survivors: func(int) int { return 0 }, step: func() {}}
	for i := range accounts {
		b.accounts = append(b.accounts, Object{Site(1 + i%sites), Key(fmt.Sprint(i))})
	}
	b.Net = testnet.New(t, seed, 1+sites, b.boot)
	return b
}

func (b *bank) post(from coord.Group, to coord.Node, m Message) {
	if b.bug == noRecheck {
		m.Items = slices.Clone(m.Items)
		for i := range m.Items {
			m.Items[i].Read = false
		}
	}
	b.mail = append(b.mail, m)
	from.Send(to, coord.Message{Serial: uint64(len(b.mail) - 1)})
	b.step()
}

// lose drops the messages of one kind that a node sends or is sent.
func (b *bank) lose(kind Kind, n coord.Node) {
	b.Drop = func(from, to coord.Node, envelope coord.Message) bool {
		return (from == n || to == n) && b.mail[envelope.Serial].Kind == kind
	}
}

func (b *bank) coordinator() *Coordinator { return b.Nodes[0].coordinator }

func (b *bank) balance(account Object) int { return number(b.Nodes[account.Site].Load(account.Key)) }

func (b *bank) balances() (balances []int) {
	for _, account := range b.accounts {
		balances = append(balances, b.balance(account))
	}
	return balances
}

func (b *bank) start(method Method, p program) *order {
	h, o := b.Nodes[0], &order{program: p}
	b.orders = append(b.orders, o)
	h.coordinator.Run(b.Now, Job{
		Method:   method,
		Patience: patience,
		Program:  func(w *Workspace) (err error) { o.learnt, err = p(w); return err },
		Commit: func(_ ID, writes []Write) error {
			o.ends, h.receipt = o.ends+1, receipt{order: o, learnt: o.learnt, writes: writes}
			return nil
		},
		Fail: func(cause error) { o.ends, o.failure = o.ends+1, cause },
	})
	return o
}

// deposit adds 1 to an account, as a transaction of one statement at its site.
func (b *bank) deposit(account Object) {
	h := b.Nodes[account.Site]
	h.deposits = append(h.deposits, deposit{account, b.Now.Add(testnet.Step)})
}

// pick returns different accounts.
func (b *bank) pick(n int) (accounts []Object) {
	for len(accounts) < n {
		if account := b.accounts[b.Rand.IntN(len(b.accounts))]; !slices.Contains(accounts, account) {
			accounts = append(accounts, account)
		}
	}
	return accounts
}

// aborts counts the attempts that were turned back.
func (b *bank) aborts() int {
	turnedBack := map[ID]bool{}
	for _, m := range b.mail {
		if m.Kind == Conflict {
			turnedBack[m.ID] = true
		}
	}
	return len(turnedBack)
}

func (b *bank) quiet() bool {
	return !slices.ContainsFunc(b.Nodes, func(h *host) bool {
		return len(h.outbox)+len(h.deposits) > 0 || h.synced < len(h.log) ||
			(h.coordinator != nil && h.coordinator.Running() > 0) || (h.participant != nil && !h.participant.Idle())
	})
}

// heal ends the faults, and runs until nothing is left to do.
func (b *bank) heal() {
	b.Drop, b.diskLag = nil, 0
	for n := range coord.Node(len(b.Nodes)) {
		if !slices.Contains(b.Live(), n) {
			b.Restart(n)
		}
	}
	stormy := b.Faults.Delay > 0
	if b.Calm(); stormy {
		b.Drain()
	}
	b.Await("every transaction to end", b.quiet)
}

// finish heals the bank, and requires every promise to have been kept.
func (b *bank) finish() {
	b.t.Helper()
	b.heal()
	require.NoError(b.t, b.check())
}
