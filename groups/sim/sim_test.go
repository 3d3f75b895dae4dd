package sim

import (
	"flag"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

var (
	seeds  = flag.Uint64("seeds", 50, "how many seeds TestStorms runs")
	from   = flag.Uint64("from", 1, "the first of them")
	replay = flag.Uint64("seed", 0, "run this seed alone, and print its story")
)

func TestStorms(t *testing.T) {
	if *replay != 0 {
		require.NoError(t, Run(*replay, os.Stdout))
		return
	}
	const enoughFailures = 1
	var (
		running  errgroup.Group
		failures atomic.Int32
	)
	running.SetLimit(runtime.GOMAXPROCS(0))
	for seed := *from; seed < *from+*seeds && failures.Load() < enoughFailures; seed++ {
		running.Go(func() error {
			if err := Run(seed, nil); err != nil {
				failures.Add(1)
				t.Errorf("%v\nreplay it with: go test ./groups/sim -run TestStorms -seed %d", err, seed)
			}
			return nil
		})
	}
	require.NoError(t, running.Wait())
}

func TestASeedAlwaysTellsTheSameStory(t *testing.T) {
	story := func(seed uint64) string {
		var trace strings.Builder
		require.NoError(t, Run(seed, &trace))
		return trace.String()
	}
	for seed := range uint64(5) {
		first := story(seed)
		assert.Contains(t, first, "copies")
		assert.Equal(t, first, story(seed))
	}
}
