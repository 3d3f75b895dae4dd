//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDamagedStoreIsKeptUntilOthersHoldItsThreads(t *testing.T) {
	t.Parallel()
	n := foundWithGroup(t, tcp)
	thread := n.manager.newThread("Tea").Thread
	n.manager.post(thread, "before the damage")
	members := n.members(thread)
	damaged := members[0]
	damaged.stop()
	flipBytes(t, damaged.store())

	n.manager.pause()
	damaged.start()
	require.True(t, damaged.logged("starting on an empty store"))
	require.DirExists(t, damaged.storeSetAside(), "nobody has said that it can be spared")
	n.manager.resume()

	n.awaitRing(members[1], members[2], damaged)
	damaged.awaitLog("deleted a damaged store")
	require.NoDirExists(t, damaged.storeSetAside())
	require.Equal(t, replicas, damaged.post(thread, "after the damage").Copies)
	n.verify()
}

func TestDamagedStoreIsKeptWhileItIsTheOnlyCopy(t *testing.T) {
	t.Parallel()
	n := foundWithGroup(t, tcp)
	author := n.addClient()
	thread := author.newThread("Tea").Thread
	members := n.members(thread)
	damaged, wiped := members[0], members[1:]
	n.manager.stop()
	author.post(thread, "not in the archive")
	killTogether(wiped...)
	damaged.stop()
	flipBytes(t, damaged.store())

	n.manager.start()
	damaged.start()
	for _, member := range wiped {
		member.wipe()
		member.start()
	}
	n.awaitStatus("the damaged peer told of its old place", func(s status) bool {
		return strings.Contains(s.Groups[0].Trouble, damaged.short()+" has lost the store")
	})
	_, err := author.tryPost(thread, "to empty stores", "--timeout", "1s")
	requireExit(t, exitWaiting, err)
	damaged.stop()

	// Mended by hand, it brings the group back.
	damaged.wipe()
	require.NoError(t, os.Rename(damaged.storeSetAside(), damaged.store()))
	flipBytes(t, damaged.store())
	damaged.start()
	n.awaitFullGroups()
	n.verify()
}

func (h *home) storeSetAside() string { return h.store() + ".damaged-1" }

// flipBytes inverts the beginning of each of a store's tables, so doing it again
// undoes it.
func flipBytes(t *testing.T, store string) {
	t.Helper()
	tables, err := filepath.Glob(filepath.Join(store, "badger-*", "*.sst"))
	require.NoError(t, err)
	require.NotEmpty(t, tables)
	for _, table := range tables {
		content, err := os.ReadFile(table)
		require.NoError(t, err)
		for i := range content[:32] {
			content[i] ^= 0xff
		}
		require.NoError(t, os.WriteFile(table, content, 0o600))
	}
}

func TestPeerOverItsQuotaIsReplacedAndKeepsRunning(t *testing.T) {
	t.Parallel()
	n := found(t, tcp)
	small := n.addPeer("--quota", "100KB")
	n.addPeer()
	n.addPeer()
	require.True(t, n.awaitFullGroups()[0].has(small))
	idle := n.addIdlePeer()

	thread := n.manager.newThread("Tea").Thread
	for i := range 20 {
		_, err := n.manager.postByAPI(thread, draft{Text: fmt.Sprint(i, strings.Repeat(" tea", 2500))})
		require.NoError(t, err)
	}
	n.manager.awaitLog(small.short() + " has filled its disk or its quota")
	require.True(t, n.awaitFullGroups()[0].has(idle))

	require.True(t, small.status().Running)
	require.Equal(t, replicas, small.post(thread, "still a user").Copies)
	require.Equal(t, n.verify()[thread], small.read(thread))
	require.NotContains(t, n.members(thread), small)
}
