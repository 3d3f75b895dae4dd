//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"kairan/storage/residue"
)

func (h *home) awaitNoTrace(text string) {
	h.t.Helper()
	await(h.t, func() error {
		paths, err := residue.Find(h.dir, text)
		if len(paths) > 0 {
			return fmt.Errorf("%q is still in %v", text, paths)
		}
		return err
	})
}

func TestDeletedTextLeavesEveryHomesFiles(t *testing.T) {
	t.Parallel()
	const (
		first, byScript, byOutbox, name = "ephemeral", "scripted-secret", "outbox-secret", "secret-name"
		title, spam, kept               = "secret-title", "secret-spam", "harmless"
	)
	n := foundWithGroup(t, tcp)
	second := n.addPeer("--no-serve")
	n.awaitStatus("a resting peer", func(s status) bool { return len(s.Resting) == 1 })
	n.manager.run("admin", "add-manager", string(second.Peer))
	n.managers = append(n.managers, second)
	author, spammer, reader := n.addClient(), n.addClient(), n.addClient()
	thread := author.newThread(kept).Thread

	// A peer erases by itself, but then not again for an hour.
	author.post(thread, first)
	n.awaitArchive()
	servers := append(n.members(thread), n.managers...)
	for _, h := range servers {
		require.NotEmpty(t, h.traces(first), h.name)
	}
	author.run("mod", "delete", string(thread), "2")
	for _, h := range servers {
		h.awaitLog("erased deleted text")
		h.awaitNoTrace(first)
	}

	script := filepath.Join(n.dir, "script")
	require.NoError(t, os.WriteFile(script, fmt.Appendf(nil, "post %s %s --name %s", thread, byScript, name), 0o600))
	author.run("txn", script)
	for _, h := range servers[:replicas] {
		h.pause()
	}
	_, err := author.try("post", string(thread), byOutbox, "--timeout", "100ms")
	requireExit(t, exitWaiting, err)
	require.NotEmpty(t, author.traces(byOutbox))
	for _, h := range servers[:replicas] {
		h.resume()
	}
	author.run("outbox", "send")
	doomed := one[receipt](author, "new", title, title).Thread
	spammed := one[receipt](spammer, "new", spam, spam).Thread
	spammer.run("post", string(thread), spam)
	for _, opened := range []alias{thread, doomed, spammed} {
		reader.read(opened)
	}
	secrets := []string{byScript, byOutbox, name, title, spam}
	n.awaitFullGroups()
	returning, stopped := n.members(thread)[1], n.members(thread)[2]
	returning.kill()
	stopped.stop() // which leaves the text in Badger's tables, and not just in the log
	n.volunteers -= 2
	n.awaitStatus("the group to go on without them", func(s status) bool { return !s.Groups[0].has(returning) && !s.Groups[0].has(stopped) })

	author.run("mod", "delete", string(thread), "3")
	n.manager.run("mod", "delete", string(thread), "4")
	n.manager.run("mod", "delete-thread", string(doomed))
	n.manager.run("mod", "ban", reader.read(spammed)[0].Author, "--purge")
	for _, secret := range secrets {
		for _, h := range []*home{n.manager, returning, stopped} {
			require.NotEmpty(t, h.traces(secret), "a deletion alone leaves %s in %s", secret, h.name)
		}
	}
	require.NotEmpty(t, reader.traces(title))

	returning.start()
	for _, h := range n.homes {
		h.run("admin", "erase")
	}
	for _, h := range n.homes {
		if h.peer != nil && h.peer.running() {
			h.pause() // so that nothing moves from one file to another during the search
		}
		for _, secret := range secrets {
			require.Empty(t, h.traces(secret), "%s in %s", secret, h.name)
		}
		if h.peer != nil && h.peer.running() {
			h.resume()
		}
	}
	require.NotEmpty(t, stopped.traces(kept))

	stopped.start()
	n.volunteers += 2
	n.awaitFullGroups()
	n.manager.run("verify")
	posts := reader.read(thread)
	require.Len(t, posts, 5)
	for i, p := range posts {
		require.Equal(t, post{Thread: thread, Number: i + 1, ID: p.ID, Time: p.Time, Author: p.Author, Text: map[int]string{0: kept}[i], Deleted: i > 0}, p)
	}
}
