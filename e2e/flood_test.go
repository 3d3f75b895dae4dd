//go:build unix

package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

// It runs alone, since it takes all the CPU that there is.
func TestWhileOneAuthorFloodsAnotherIsServed(t *testing.T) {
	const (
		newcomersRate = 200
		mostHeap      = 128 << 20
	)
	writers, floodPosts := 400, int64(5000) // 12 MB at once, and 150 MB in all
	if underRace() {
		writers, floodPosts = 100, 600 // or it takes minutes
	}
	n := foundWithGroup(t, tcp)
	n.set("rate", fmt.Sprint(3*newcomersRate))
	flooder, neighbour := n.addPeer("--no-serve"), n.addPeer("--no-serve")
	thread := n.manager.newThread("Tea").Thread
	main, filler := n.members(thread)[0], strings.Repeat(" spam", 6000)

	var (
		sent, confirmed, refused atomic.Int64
		flooding                 errgroup.Group
	)
	began, over := time.Now(), make(chan error, 1)
	for range writers {
		flooding.Go(func() error {
			for sent.Add(1) <= floodPosts {
				err := flooder.postWithin(patience, thread, n.newText()+filler)
				if refusal, _ := errors.AsType[problem](err); refusal.Kind == "too-fast" {
					refused.Add(1)
				} else if confirmed.Add(1); err != nil {
					return err
				}
			}
			return nil
		})
	}
	go func() { over <- flooding.Wait() }()

	var (
		served  int
		longest time.Duration
		heap    float64
	)
	pace := time.NewTicker(time.Minute / newcomersRate)
	defer pace.Stop()
	for ; len(over) == 0; <-pace.C {
		asked := time.Now()
		require.NoError(t, neighbour.postWithin(10*time.Second, thread, n.newText()), "the neighbour's post was held up")
		served, longest, heap = served+1, max(longest, time.Since(asked)), max(heap, main.heapBytes())
	}
	require.NoError(t, <-over)
	took := time.Since(began)
	t.Logf("in %s the flooder had %d posts confirmed and %d refused; the neighbour's %d took %s at most; the main's live heap reached %.0f MiB",
		took, confirmed.Load(), refused.Load(), served, longest, heap/(1<<20))

	assert.Greater(t, served, 1)
	assert.LessOrEqual(t, float64(confirmed.Load()), newcomersRate*(1+took.Minutes()))
	assert.Less(t, heap, float64(mostHeap))
	n.verify()
}

func (h *home) postWithin(timeout time.Duration, thread alias, text string) error {
	reply, err := h.submit(fmt.Sprint(thread.postsPath(), "?timeout=", timeout), draft{Text: text})
	if err == nil {
		_, err = h.network.ledger.enter(text, reply)
	}
	return err
}

var heapMetric = regexp.MustCompile(`(?m)^go_memstats_next_gc_bytes (\S+)$`)

// heapBytes is what was live at the last collection, which is half the next one's goal.
func (h *home) heapBytes() float64 {
	h.t.Helper()
	metrics, _, err := h.fetch(http.MethodGet, "/metrics", nil)
	require.NoError(h.t, err)
	bytes, err := strconv.ParseFloat(heapMetric.FindStringSubmatch(metrics)[1], 64)
	require.NoError(h.t, err)
	return bytes / 2
}
