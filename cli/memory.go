package cli

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"kairan/board"
)

// paceCollector sets, after each collection, how far the heap may grow before the next.
// The usual doubling is wasted on the store's large buffers, which cost nothing to trace.
func paceCollector() {
	const headroom, leastPercent, mostPercent = 24 << 20, 33, 200
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(min(max(100*headroom/(live[0].Value.Uint64()+1), leastPercent), mostPercent)))
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}

// returnMemory gives the system back what a busy spell has left behind, as soon
// as it is over. The runtime would take many minutes, on a machine that has other uses.
func returnMemory(ctx context.Context) {
	const (
		interval   = 5 * time.Second
		quietBytes = 1 << 20  // allocated in an interval
		worthBytes = 16 << 20 // since the last time
		// Caches are let go within this long of their last use.
		lateIntervals = 8
	)
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var before, returned uint64
	for quiet := 0; board.Beat(ctx, interval) == nil; before = allocated[0].Value.Uint64() {
		metrics.Read(allocated)
		now := allocated[0].Value.Uint64()
		if quiet++; now-before > quietBytes {
			quiet = 0
		}
		if now-returned < worthBytes || (quiet != 1 && quiet < lateIntervals) {
			continue
		}
		runtime.GC() // pools are emptied by the second collection
		if debug.FreeOSMemory(); quiet > 1 {
			returned = now
		}
	}
}
