//go:build unix

package e2e

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// A ledger holds what a network has confirmed.
type ledger struct {
	mu      sync.Mutex
	entries map[alias][]entry
}

// An entry is a post as its author knows it.
type entry struct {
	Number   int
	ID, Text string
}

func (p post) entry() entry { return entry{p.Number, p.ID, p.Text} }

// enter records the receipt that was printed for a text.
func (l *ledger) enter(text, output string) (receipt, error) {
	confirmed, err := decodeOne[receipt](output)
	if err != nil {
		return confirmed, err
	}
	l.add(confirmed.Thread, entry{confirmed.Number, confirmed.ID, text})
	return confirmed, nil
}

func (l *ledger) add(thread alias, confirmed entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries[thread] = append(l.entries[thread], confirmed)
}

func (l *ledger) threads() []alias {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Sorted(maps.Keys(l.entries))
}

// of returns a thread's entries by number.
func (l *ledger) of(thread alias) []entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.SortedFunc(slices.Values(l.entries[thread]), func(a, b entry) int { return a.Number - b.Number })
}

// check says how posts differ from the whole of a thread: numbered from 1 with
// no gap, each at its receipt's number, and none without a receipt.
func (l *ledger) check(thread alias, posts []post) error {
	entries := l.of(thread)
	for i := range min(len(entries), len(posts)) {
		if got := posts[i].entry(); got != entries[i] || got.Number != i+1 {
			return fmt.Errorf("%s has %+v in place %d, and the receipts have %+v", thread, got, i+1, entries[i])
		}
	}
	if len(posts) != len(entries) {
		return fmt.Errorf("%s has %d posts for %d receipts", thread, len(posts), len(entries))
	}
	return nil
}

func TestLedgerObjectsToAnyOtherThread(t *testing.T) {
	const thread = "general/1767225600"
	a, b, c := post{Number: 1, ID: "a"}, post{Number: 2, ID: "b"}, post{Number: 3, ID: "c"}
	sound := &ledger{entries: map[alias][]entry{thread: {{Number: 2, ID: "b"}, {Number: 1, ID: "a"}}}}
	require.NoError(t, sound.check(thread, []post{a, b}))

	for fault, posts := range map[string][]post{
		"lost":       {a},
		"extra":      {a, b, c},
		"renumbered": {{Number: 1, ID: "b"}, {Number: 2, ID: "a"}},
		"reworded":   {a, {Number: 2, ID: "b", Text: "other"}},
	} {
		require.Error(t, sound.check(thread, posts), fault)
	}
	gapped := &ledger{entries: map[alias][]entry{thread: {{Number: 1, ID: "a"}, {Number: 3, ID: "c"}}}}
	require.Error(t, gapped.check(thread, []post{a, c}))
}
