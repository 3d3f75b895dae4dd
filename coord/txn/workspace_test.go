package txn

import (
	"errors"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var x, y = Object{1, "x"}, Object{2, "y"}

func fresh() *Workspace { return workspaceOn(nil, x, y) }

func read(t *testing.T, w *Workspace, account Object) int {
	t.Helper()
	value, err := w.Read(account)
	require.NoError(t, err)
	return number(value)
}

func write(t *testing.T, w *Workspace, account Object, n int) {
	t.Helper()
	require.NoError(t, w.Write(account, amount(n)))
}

func TestAWorkspaceCopiesOnlyWhatItTouches(t *testing.T) {
	w := fresh()
	write(t, w, x, 5)
	assert.Equal(t, 105, read(t, w, x))
	assert.NotContains(t, w.copies, y)
	assert.Equal(t, opening, read(t, newWorkspace(add, w.fetched), x), "what was fetched is as it was")
}

func TestARefusedWriteChangesNothing(t *testing.T) {
	w := fresh()
	require.ErrorIs(t, w.Write(x, amount(-101)), errOverdrawn)
	assert.Equal(t, []Item{{Key: "x", Read: true, Value: amount(opening)}}, w.ballot(x.Site), "but the refusal rests on the value")
}

func TestABallotRestsOnlyOnWhatWasRead(t *testing.T) {
	w := fresh()
	write(t, w, x, 1)
	write(t, w, x, 2)
	write(t, w, y, 3)
	read(t, w, y)
	assert.Equal(t, []Item{{Key: "x", Changes: []Change{amount(1), amount(2)}}}, w.ballot(x.Site))
	assert.Equal(t, []Item{{Key: "y", Read: true, Value: amount(opening), Changes: []Change{amount(3)}}}, w.ballot(y.Site))
}

func TestWhatIsLackingIsNotedInItsStrongestMode(t *testing.T) {
	w := newWorkspace(add, map[Object]Item{x: {Mode: Shared, Value: amount(1)}})
	assert.Equal(t, 1, read(t, w, x))
	require.ErrorIs(t, w.Write(x, amount(1)), ErrPending)
	require.ErrorIs(t, w.Begin().Write(y, amount(1)), ErrPending)
	_, err := w.Read(y)
	require.ErrorIs(t, err, ErrPending)
	assert.Equal(t, map[Object]Mode{x: Exclusive, y: Exclusive}, w.lacking)
}

func TestAChildsCommitIsSeenByItsParentOnly(t *testing.T) {
	top := fresh()
	parent := top.Begin()
	write(t, parent, x, 1)
	child := parent.Begin()
	write(t, child, x, 10)
	assert.Equal(t, []int{111, 101}, []int{read(t, child, x), read(t, parent, x)})

	require.NoError(t, child.End())
	assert.Equal(t, []int{111, 100, 100}, []int{read(t, parent, x), read(t, top, x), read(t, top.Begin(), x)})
	require.NoError(t, parent.End())
	assert.Equal(t, 111, read(t, top, x))
}

func TestAChildsAbortUndoesOnlyItself(t *testing.T) {
	w := fresh()
	write(t, w, x, 1)
	kept, undone := w.Begin(), w.Begin()
	write(t, kept, x, 10)
	write(t, undone, x, 50)
	write(t, undone, y, 50)
	undone.Abort()
	require.NoError(t, kept.End())
	kept.Abort() // too late to matter
	assert.Equal(t, []int{111, 100}, []int{read(t, w, x), read(t, w, y)})
	assert.Len(t, w.writes, 2)
}

func TestAParentsAbortUndoesAll(t *testing.T) {
	top := fresh()
	parent := top.Begin()
	ended, open := parent.Begin(), parent.Begin()
	write(t, ended, x, 1)
	write(t, open, y, 1)
	require.NoError(t, ended.End())
	parent.Abort()

	_, err := open.Begin().Read(x)
	for _, err := range []error{err, open.Write(y, amount(1)), open.End(), ended.End(), parent.End()} {
		require.ErrorIs(t, err, ErrEnded)
	}
	assert.Equal(t, []int{100, 100}, []int{read(t, top, x), read(t, top, y)})
	assert.Empty(t, top.writes)
}

func TestWhatAnAbortedChildLearntIsRechecked(t *testing.T) {
	w := fresh()
	child := w.Begin().Begin()
	read(t, child, x)
	write(t, child, y, -opening)
	child.Abort()
	for _, account := range []Object{x, y} {
		assert.Equal(t, []Item{{Key: account.Key, Read: true, Value: amount(opening)}}, w.ballot(account.Site))
	}
}

func TestTheSecondOfTwoSiblingsThatConflictIsUndone(t *testing.T) {
	for name, second := range map[string]program{
		"its read is stale":            payHalf(x, y),
		"its write no longer applies":  pay(x, y, 60),
		"its trial would now go wrong": both(probe(x, 60), pay(y, y, 1)),
	} {
		t.Run(name, func(t *testing.T) {
			w := fresh()
			winner, loser := w.Begin(), w.Begin()
			write(t, winner, x, -60)
			_, err := second(loser)
			require.NoError(t, err)
			require.NoError(t, winner.End())
			require.ErrorIs(t, loser.End(), ErrConflict)
			assert.Equal(t, []int{40, 100}, []int{read(t, w, x), read(t, w, y)})
			assert.Len(t, w.writes, 1)
		})
	}
}

// Every child has read before any ends, so all but one must conflict and go again.
func TestParallelChildrenLoseNoUpdate(t *testing.T) {
	const children = 8
	w, conflicts := fresh(), make([]int, children)
	var running, haveRead sync.WaitGroup
	haveRead.Add(children)
	for i := range children {
		meet := sync.OnceFunc(func() { haveRead.Done(); haveRead.Wait() })
		running.Go(func() {
			for ; ; conflicts[i]++ {
				child := w.Begin()
				balance, err := child.Read(x)
				meet()
				assert.NoError(t, errors.Join(err, child.Write(x, Change(balance)), child.Write(y, amount(1))))
				if err := child.End(); !errors.Is(err, ErrConflict) {
					assert.NoError(t, err)
					return
				}
			}
		})
	}
	running.Wait()
	assert.Equal(t, []int{opening << children, opening + children}, []int{read(t, w, x), read(t, w, y)})
	first := 0
	for _, n := range conflicts {
		first += 1 - min(n, 1)
	}
	assert.Equal(t, 1, first, "one ended at its first try")
}

func TestParallelChildrenCommitAcrossSites(t *testing.T) {
	eachMethod(t, func(t *testing.T, method Method) {
		b := newBank(t, 0, 6)
		b.start(method, func(w *Workspace) (string, error) {
			var running sync.WaitGroup
			failures := make([]error, len(b.accounts))
			for i, from := range b.accounts[1:] {
				running.Go(func() {
					child := w.Begin()
					_, err := pay(from, b.accounts[0], 10)(child)
					failures[i] = errors.Join(err, child.End())
				})
			}
			running.Wait()
			return "", errors.Join(failures...)
		})
		b.heal()
		assert.Equal(t, []int{150, 90, 90, 90, 90, 90}, b.balances())
	})
}
