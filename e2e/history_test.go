//go:build unix

package e2e

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/require"
)

// tailLength is how many posts a recorded read asks for.
const tailLength = 10

// A tail is the last posts of a thread.
type tail []entry

// An operation is what a client saw: the receipt of a post, or the tail of a
// fresh read.
type operation interface {
	// after says whether it could happen to a thread, and what it would leave.
	after(tail) (tail, bool)
}

type (
	posted entry
	shown  tail
)

func (p posted) after(thread tail) (tail, bool) {
	next := 1
	if len(thread) > 0 {
		next = thread[len(thread)-1].Number + 1
	}
	kept := thread[max(0, len(thread)+1-tailLength):]
	return append(slices.Clip(kept), entry(p)), p.Number == next
}

func (s shown) after(thread tail) (tail, bool) { return thread, slices.Equal(tail(s), thread) }

// threadModel is a thread on one faultless server.
var threadModel = porcupine.Model{
	Init: func() any { return tail(nil) },
	Step: func(thread, _, seen any) (bool, any) {
		next, possible := seen.(operation).after(thread.(tail))
		return possible, next
	},
	Equal: func(a, b any) bool { return slices.Equal(a.(tail), b.(tail)) },
}

// A history is what clients saw of each thread, and when.
type history struct {
	mu      sync.Mutex
	threads map[alias][]porcupine.Operation
}

func newHistory() *history { return &history{threads: map[alias][]porcupine.Operation{}} }

func (h *history) record(thread alias, called, returned time.Duration, seen operation) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.threads[thread] = append(h.threads[thread], porcupine.Operation{Call: int64(called), Return: int64(returned), Output: seen})
}

// check makes sure that each thread's history is linearizable.
func (h *history) check() error {
	for _, thread := range slices.Sorted(maps.Keys(h.threads)) {
		result, info := porcupine.CheckOperationsVerbose(threadModel, h.threads[thread], patience)
		if result != porcupine.Ok {
			orders := info.PartialLinearizationsOperations()[0]
			return fmt.Errorf("the history of %s is not linearizable (%s); it fits no further than %s", thread, result, lastOfLongest(orders))
		}
	}
	return nil
}

func lastOfLongest(orders [][]porcupine.Operation) string {
	var longest []porcupine.Operation
	for _, order := range orders {
		if len(order) > len(longest) {
			longest = order
		}
	}
	if len(longest) == 0 {
		return "its start"
	}
	last := longest[len(longest)-1]
	return fmt.Sprintf("%[1]T %+[1]v at %s", last.Output, time.Duration(last.Return))
}

func TestHistoryMustBeLinearizable(t *testing.T) {
	type event struct {
		called, returned time.Duration
		seen             operation
	}
	check := func(events ...event) error {
		h := newHistory()
		for _, e := range events {
			h.record("general/1767225600", e.called, e.returned, e.seen)
		}
		return h.check()
	}
	a, b, c := entry{Number: 1, ID: "a"}, entry{Number: 2, ID: "b"}, entry{Number: 3, ID: "c"}
	as := func(number int, e entry) entry { return entry{Number: number, ID: e.ID} }
	postA, postB := event{0, 1, posted(a)}, event{2, 5, posted(b)}

	require.NoError(t, check(postA, postB, event{6, 7, shown{a, b}}))
	require.NoError(t, check(postA, postB, event{3, 4, shown{a}}, event{3, 4, shown{a, b}}), "a read amid a post may show it or not")
	require.NoError(t, check(postA, event{2, 5, posted(c)}, event{3, 4, posted(b)}), "overlapping posts come in either order")

	for fault, events := range map[string][]event{
		"a lost post's number is reused": {{6, 7, posted(as(2, c))}},
		"a lost post leaves a gap":       {{6, 7, posted(c)}, {8, 9, shown{a, c}}},
		"a repeat is read":               {{6, 7, shown{a, b, as(3, b)}}},
		"a repeat takes a number":        {{6, 7, posted(as(4, c))}},
		"posts are renumbered":           {{6, 7, shown{as(1, b), as(2, a)}}},
		"a read is stale":                {{6, 7, shown{a}}},
		"a read is behind another":       {{2, 3, shown{a, b}}, {4, 5, shown{a}}},
		"a later post comes first":       {{6, 7, posted(as(4, c))}, {8, 9, posted(c)}},
	} {
		require.ErrorContains(t, check(append(events, postA, postB)...), "not linearizable (Illegal)", fault)
	}
}
