package election

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/coord"
	"kairan/coord/internal/testnet"
)

// cost counts the messages that replace node 0, whose death all have noticed.
func cost(t *testing.T, size int, build algorithm, starters ...coord.Node) int {
	net := testnet.New(t, 0, size, build)
	net.Kill(0)
	for _, n := range starters {
		net.Call(n, Election.Start)
	}
	net.Run(5 * time.Second)
	require.True(t, agreed(net))
	return net.Sent
}

func TestCostOfAnElection(t *testing.T) {
	for _, n := range []int{3, 5, 9} {
		var survivors []coord.Node
		for node := range coord.Node(n - 1) {
			survivors = append(survivors, node+1)
		}
		costs := func(build algorithm) []int {
			return []int{cost(t, n, build, 1), cost(t, n, build, survivors[n-2]), cost(t, n, build, survivors...)}
		}
		bully, ring := costs(NewBully), costs(NewRing)
		t.Logf("n=%d, started by the first, the last and all: bully %v, ring %v", n, bully, ring)
		assert.Equal(t, []int{n - 2, (n-2)*(n+1) - 1, (n - 2) * (n + 1)}, bully)
		assert.Equal(t, []int{2*n - 3, 2*n - 3, (n - 1) * (2*n - 3)}, ring)
	}
}
