//go:build unix

package e2e

import (
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestOldBackupLosesNoConfirmedPost(t *testing.T) {
	t.Parallel()
	n := foundWithGroup(t, tcp)
	n.set("rate", "0")
	n.set("max-posts", "10000")
	writer := n.addPeer("--no-serve")
	threads := []alias{writer.newThread("Tea").Thread, writer.newThread("Milk").Thread}
	keepPosting := func() (stop func()) {
		var habits []habit
		for _, thread := range threads {
			habits = append(habits, writer.chatter(thread, 100*time.Millisecond))
		}
		return keepDoing(t, habits...)
	}
	stopPosting := keepPosting()
	old, file := n.manager, filepath.Join(n.dir, "kairan.backup")
	old.run("admin", "backup", file)
	stopPosting()

	// The backup knows neither of these groups, and only half of their members and threads.
	threads = append(threads, writer.newThread("Coffee").Thread)
	stopPosting = keepPosting()
	for range replicas {
		n.addIdlePeer()
	}
	n.splitUnharmed()
	writer.newThread("Cocoa")
	n.awaitRest(2)
	owners := n.owners()

	old.kill()
	n.awaitPosts(2, threads...)
	n.install(n.newHome("manager"))
	n.manager.run("admin", "restore", file)
	n.manager.startElsewhere(old.Addresses)
	require.Equal(t, old.Peer, n.manager.Peer)
	n.awaitRest(2)
	n.awaitPosts(2, threads...)
	stopPosting()
	require.Equal(t, owners, n.owners())
	n.verify()

	ghost := old.background(nil, "peer")
	ghost.doomed = true
	await(t, func() error {
		if ghost.running() {
			return errors.New("the old home's peer still runs")
		}
		return nil
	})
	requireExit(t, exitRefused, ghost.exit)
	require.Contains(t, ghost.stderr.String(), "this manager has been restored in another home since")

	n.renewInvite()
	n.requireManaged(threads[2])
}
