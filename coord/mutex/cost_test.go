package mutex

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"kairan/coord"
)

// cost counts the messages from one entry to the next, in the long run, while the
// askers ask again as soon as they leave.
func cost(t *testing.T, size int, build algorithm, askers ...coord.Node) float64 {
	g := settled(t, size, build)
	enter := func(times int) {
		for range times {
			for _, n := range askers {
				g.Call(n, Mutex.Acquire)
			}
			g.Await("the lock", func() bool { return len(g.holders()) > 0 })
			g.Call(g.holders()[0], Mutex.Release)
		}
	}
	enter(2 * size)
	g.Sent = 0
	enter(len(askers) * 4)
	return float64(g.Sent) / float64(len(askers)*4)
}

func TestCostOfASection(t *testing.T) {
	for _, n := range []int{2, 3, 5, 9} {
		var all []coord.Node
		for node := range coord.Node(n) {
			all = append(all, node)
		}
		alone := []float64{cost(t, n, newCentralized, 1), cost(t, n, NewRicartAgrawala, 1), cost(t, n, newTokenRing, 1)}
		crowded := []float64{cost(t, n, newCentralized, all[1:]...), cost(t, n, NewRicartAgrawala, all...), cost(t, n, newTokenRing, all...)}
		t.Logf("n=%d, centralized, Ricart–Agrawala and token ring: one asks %v, all ask %v", n, alone, crowded)
		assert.Equal(t, []float64{3, float64(2 * (n - 1)), float64(3 * n)}, alone)
		assert.Equal(t, 3.0, crowded[2])
		if n <= 3 { // in a longer queue, waiters run out of patience and ask again
			assert.Equal(t, alone[:2], crowded[:2])
		}
	}
}
