//go:build linux && strace

package e2e

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	syncDelay = 50 * time.Millisecond
	syncCalls = "fsync,fdatasync,msync,sync_file_range,syncfs,sync"
)

// slowDisk delays a peer's syncs. With -D strace steps aside, so signals still
// reach the peer itself, and with --seccomp-bpf no other call is slowed.
var slowDisk = []string{
	"strace", "-D", "-f", "--seccomp-bpf", "-o", os.DevNull,
	"-e", "trace=" + syncCalls,
	"-e", fmt.Sprintf("inject=%s:delay_enter=%d", syncCalls, syncDelay.Microseconds()),
}

func TestSlowDisksAreAwaitedSideBySide(t *testing.T) {
	n := foundWithGroup(t, tcp)
	thread := n.manager.newThread("Tea").Thread
	members := n.members(thread)

	_, median := n.timePosts(thread, "no slow disk")
	require.Less(t, median, syncDelay, "this machine is too slow to show the delay")

	// A member that restarts stands last, so the slow one moves up as the main does.
	slow := members[0]
	for priority := replicas; priority > 0; priority-- {
		if main := n.members(thread)[0]; main == slow {
			n.restart(slowDisk, main)
		} else {
			n.restart(nil, main)
		}
		require.Equal(t, slow.Peer, n.members(thread)[priority-1].Peer)
		fastest, _ := n.timePosts(thread, fmt.Sprint("a slow disk at priority ", priority))
		require.GreaterOrEqual(t, fastest, syncDelay, "a post did not wait for the disk at priority %d", priority)
	}

	n.restart(slowDisk, members...)
	fastest, median := n.timePosts(thread, "every disk slow")
	require.GreaterOrEqual(t, fastest, syncDelay, "a post did not wait for the disks")
	require.Less(t, median, 2*syncDelay, "the syncs do not overlap")
	n.verify()
}

// restart runs members again behind a wrapper, and waits for their group.
func (n *network) restart(wrapper []string, members ...*home) {
	n.t.Helper()
	for _, member := range members {
		member.stop()
		member.startUnder(wrapper)
		n.awaitFullGroups()
	}
}

// timePosts posts one after another from outside the group, and logs the times.
func (n *network) timePosts(thread alias, condition string) (fastest, median time.Duration) {
	n.t.Helper()
	times := make([]time.Duration, 41)
	for i := range times {
		start := time.Now()
		confirmed, err := n.manager.postByAPI(thread, draft{Text: fmt.Sprintf("post %d with %s", i, condition)})
		times[i] = time.Since(start).Truncate(10 * time.Microsecond)
		require.NoError(n.t, err)
		require.Equal(n.t, replicas, confirmed.Copies)
	}
	slices.Sort(times)
	fastest, median = times[0], times[len(times)/2]
	n.t.Logf("%d posts with %s: fastest %s, median %s, slowest %s", len(times), condition, fastest, median, times[len(times)-1])
	return fastest, median
}
