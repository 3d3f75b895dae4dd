//go:build unix

package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRetiringWipesTheHomeButNeverTheOnlyCopy(t *testing.T) {
	t.Parallel()
	const text = "held for others"
	n := foundWithGroup(t, tcp)
	author := n.addClient()
	thread := author.newThread("Tea").Thread
	members := n.members(thread)
	running, last, lost := members[0], members[1], members[2]
	author.post(thread, text)

	require.NotEmpty(t, running.traces(text))
	running.run("retire")
	require.Empty(t, running.traces(text))
	require.True(t, running.status().Running)
	n.awaitRing(last, lost)
	running.stop()

	const rare = "on one disk only"
	author.read(thread)
	n.manager.stop()
	author.post(thread, rare)
	killTogether(last, lost)
	lost.wipe()
	_, err := last.try("retire", "--timeout", "1s")
	require.ErrorContains(t, err, "the manager is away")
	require.NotEmpty(t, last.traces(rare))

	n.manager.start()
	last.run("retire")
	require.Empty(t, last.traces(text))
	require.Empty(t, last.traces(rare))
	n.awaitRing(n.manager)
	n.verify()
}
