//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

var controls = []string{"locking", "timestamp", "optimistic"}

// An account is a thread. Its balance is that of the last post that states one.
type account []post

const balancePrefix = "balance "

func (a account) balance() (balance int) {
	for _, p := range a {
		if figure, states := strings.CutPrefix(p.Text, balancePrefix); states {
			balance, _ = strconv.Atoi(figure) // the tests wrote a number
		}
	}
	return balance
}

// transfer reads two accounts, and writes both unless either has changed since.
func (h *home) transfer(from, to alias, amount int) error {
	var script []statement
	lengths := map[alias]int{}
	for _, thread := range []alias{from, to} {
		posts, err := h.readByAPI(thread, "fresh")
		if err != nil {
			return err
		}
		amount, lengths[thread] = -amount, len(posts)
		script = append(script, expect(thread, len(posts)), reply(thread, fmt.Sprint(balancePrefix, account(posts).balance()+amount)))
	}
	effects, err := h.transact(script...)
	if err == nil && (len(effects) != 2 || effects[0].Number != lengths[from]+1 || effects[1].Number != lengths[to]+1) {
		return fmt.Errorf("a transfer that expected %v did %+v", lengths, effects)
	}
	return err
}

func TestConcurrentTransfersAddUpUnderEachControl(t *testing.T) {
	t.Parallel()
	const accountCount, transfers, mostTries = 4, 6, 500
	n, accounts := foundWithTwoGroups(t, accountCount)
	var balances [accountCount]atomic.Int64

	for _, control := range controls {
		n.set("concurrency", control)
		var (
			tellers errgroup.Group
			aborts  atomic.Int64
		)
		for seat, teller := range n.homes {
			tellers.Go(func() error {
				for done, tries := 0, 0; done < transfers; tries++ {
					from, amount := (seat+done)%accountCount, 1+seat*transfers+done
					to := (from + 1 + seat%(accountCount-1)) % accountCount
					err := teller.transfer(accounts[from], accounts[to], amount)
					if isAborted(err) && tries < mostTries {
						aborts.Add(1)
						continue
					} else if err != nil {
						return err
					}
					balances[from].Add(int64(-amount))
					balances[to].Add(int64(amount))
					if _, err := teller.apiPen(accounts[to], "an ordinary post"); err != nil {
						return err
					}
					done++
				}
				return nil
			})
		}
		require.NoError(t, tellers.Wait(), control)
		t.Logf("%s: %d transfers, and %d that found an account changed", control, transfers*len(n.homes), aborts.Load())

		n.awaitFullGroups()
		threads := n.verify()
		for i, thread := range accounts {
			require.EqualValues(t, balances[i].Load(), account(threads[thread]).balance(), "the balance of %s under %s", thread, control)
		}
	}
}

func TestHomesThatRaceForASuccessorAllGetTheSame(t *testing.T) {
	t.Parallel()
	n, threads := foundWithTwoGroups(t, 2)
	n.addClient()
	n.addClient()
	n.set("max-posts", "2")

	full := threads[0]
	for _, control := range controls {
		n.set("concurrency", control)
		n.manager.post(full, "the last post")
		answers := make([]successor, len(n.homes))
		var race errgroup.Group
		for i, h := range n.homes {
			race.Go(func() error {
				output, err := h.try("next", string(full), "from "+h.name)
				if err == nil {
					answers[i], err = decodeOne[successor](output)
				}
				return err
			})
		}
		require.NoError(t, race.Wait(), control)

		next := answers[0].Thread
		for i, answer := range answers {
			require.Equal(t, []alias{full, next}, []alias{answer.Previous, answer.Thread}, control)
			if answer.Opened {
				n.ledger.add(next, entry{answer.Number, answer.ID, "from " + n.homes[i].name})
			}
		}
		require.Len(t, n.ledger.of(next), 1, "the homes that opened it under %s", control)
		require.Equal(t, next, n.link(full, "Kairan-Next"))
		require.Equal(t, full, n.link(next, "Kairan-Previous"))
		n.owners()
		full = next
	}
	n.awaitFullGroups()
	n.verify()
}

// link returns the thread that a header of another names.
func (n *network) link(thread alias, header string) alias {
	n.t.Helper()
	_, headers, err := n.manager.exchange(http.MethodGet, thread.postsPath()+"?fresh", nil)
	require.NoError(n.t, err)
	return alias(headers.Get(header))
}
