package txn

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/coord/internal/testnet"
)

// paying returns a bank in which site 1 is about to pay 10 to site 2.
func paying(t *testing.T) (*bank, *order) {
	b := newBank(t, 0, 2)
	return b, b.start(Locking, pay(b.accounts[0], b.accounts[1], 10))
}

func TestACommitTakesSixMessagesForEachSite(t *testing.T) {
	eachMethod(t, func(t *testing.T, method Method) {
		for n := range sites + 1 {
			b := newBank(t, 0, n)
			b.start(method, audit(b.accounts...))
			b.finish()
			assert.Len(t, b.receipts(), 1)
			assert.Equal(t, 6*n, b.Sent)
		}
	})
}

func TestAJobIsToldWhatItsWritesLeave(t *testing.T) {
	b := newBank(t, 0, 2)
	from, to := b.accounts[0], b.accounts[1]
	b.start(Optimistic, both(pay(from, to, 10), pay(from, to, 20)))
	b.Run(2 * testnet.Step)
	b.deposit(to) // after the fetch
	b.finish()
	var left []int
	for _, w := range b.receipts()[0].writes {
		left = append(left, number(w.Value))
	}
	assert.Equal(t, []int{90, 111, 70, 131}, left)
	assert.Zero(t, b.aborts())
}

func TestAnAttemptKeepsItsFirstValueAndIgnoresAnOldGrant(t *testing.T) {
	b := newBank(t, 0, 2)
	o := b.start(Optimistic, payHalf(b.accounts[0], b.accounts[1]))
	b.Await("the upgrade to be asked for", func() bool { return len(b.mail) == 4 })
	r := b.coordinator().runs[0]
	b.coordinator().Receive(b.Now, 1, b.mail[1])
	assert.NotNil(t, r.leg(1).asked, "the grant to read is no grant to write")

	b.deposit(b.accounts[0])
	b.Nodes[1].serve(b.Now)
	b.Await("the ballots", func() bool { return r.phase == voting })
	assert.Equal(t, "100", o.learnt)
	b.finish()
	assert.Equal(t, "101", o.learnt)
}

func TestAFailureCountsOnlyIfItsReadsHold(t *testing.T) {
	b := newBank(t, 0, 2)
	look := audit(b.accounts...)
	o := b.start(Optimistic, func(w *Workspace) (string, error) {
		learnt, err := look(w)
		if learnt == "100 100 " {
			return "", errOverdrawn
		}
		return learnt, err
	})
	b.Run(2 * testnet.Step)
	b.deposit(b.accounts[0])
	b.finish()
	require.NoError(t, o.failure)
	assert.Equal(t, "101 100 ", o.learnt)
}

func TestAJobThatFailsChangesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		arrange func(*bank)
		then    func(*Workspace) error
		want    error
	}{
		"by its program's error": {then: func(*Workspace) error { return errOverdrawn }, want: errOverdrawn},
		"by its program's abort": {then: func(w *Workspace) error { w.Abort(); return nil }, want: ErrEnded},
		"by a refusal":           {arrange: func(b *bank) { b.veto = errors.New("no") }, want: &SiteError{Site: 1, Reason: "no"}},
		"by a silent site":       {arrange: func(b *bank) { b.lose(Yes, 2) }, want: &SiteError{Site: 2}},
		"by its own last word": {want: errOverdrawn, arrange: func(b *bank) {
			b.coordinator().runs[0].job.Commit = func(ID, []Write) error { return errOverdrawn }
		}},
		"by endless conflicts": {want: ErrContention, arrange: func(b *bank) {
			b.step = func() { b.Nodes[1].balances[b.accounts[0]] = amount(len(b.mail) + opening) }
		}, then: func(w *Workspace) error { _, err := w.Read(Object{1, "0"}); return err }},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBank(t, 0, 2)
			o := b.start(Locking, func(w *Workspace) (string, error) {
				if _, err := pay(b.accounts[0], b.accounts[1], 10)(w); err != nil || c.then == nil {
					return "", err
				}
				return "", c.then(w)
			})
			if c.arrange != nil {
				c.arrange(b)
			}
			b.Await("the failure", o.ended)
			b.heal()
			assert.Equal(t, c.want, o.failure)
			assert.Empty(t, b.receipts())
			assert.NoError(t, errors.Join(b.checkCommits(), b.checkLeftovers()))
		})
	}
}

func TestACommitOutlastsItsPatience(t *testing.T) {
	b, o := paying(t)
	b.lose(Commit, 2)
	b.Run(time.Minute)
	id := b.receipts()[0].ID
	assert.Equal(t, []int{90, 100}, b.balances())
	assert.True(t, b.coordinator().Unfinished(id) && b.coordinator().Involves(2))
	b.finish()
	require.NoError(t, o.failure)
	assert.False(t, b.coordinator().Unfinished(id) || b.coordinator().Involves(2))
}

func TestQuestionsAreRepeatedEverMoreSlowlyUntilAReminder(t *testing.T) {
	b, _ := paying(t)
	b.Crash(2)
	b.Run(4 * time.Second)
	assert.Equal(t, 2+5, b.Sent, "site 2 is asked at 0, 0.2, 0.6, 1.4 and 3 s")
	b.coordinator().Remind(2)
	b.Run(testnet.Step)
	assert.Equal(t, 2+6, b.Sent)
}

// watchful is a log that notes whether each commit was whole.
type watchful struct {
	Log
	whole []bool
}

func (l *watchful) Forget(_ ID, whole bool) { l.whole = append(l.whole, whole) }

func TestAnAbandonedSiteIsNotWaitedFor(t *testing.T) {
	for lost, want := range map[Kind][]bool{Yes: nil, Commit: {false}, Abort: {true}} {
		b, o := paying(t)
		log := &watchful{Log: b.Nodes[0]}
		b.coordinator().log = log
		b.lose(lost, 2)
		b.Run(time.Second)
		b.coordinator().Abandon(2)
		b.Run(2 * testnet.Step)
		assert.Zero(t, b.coordinator().Running())
		assert.Equal(t, want, log.whole)
		assert.Equal(t, want == nil, o.failure != nil)
	}
}

func TestStampsGrowAcrossAttemptsAndLives(t *testing.T) {
	b, _ := paying(t)
	b.start(Locking, pay(b.accounts[0], b.accounts[1], 10))
	b.finish()
	b.Restart(0)
	b.start(Locking, audit(b.accounts...))
	b.finish()

	var votes []Record
	for _, e := range b.disks[1].log {
		if e.vote != nil {
			votes = append(votes, *e.vote)
		}
	}
	require.Len(t, votes, 3)
	assert.IsIncreasing(t, []ID{votes[0].ID, votes[1].Age, votes[1].ID, votes[2].ID}, "the second was retried, and kept its age")
}

func FuzzCoordinatorReceive(f *testing.F) {
	fuzz(f, func(_ *testing.T, b *bank, site Site, m Message) {
		b.coordinator().Receive(b.Now, 1+site%sites, m)
	})
}
