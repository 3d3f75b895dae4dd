//go:build unix

package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

func TestNewcomerRunsSeveralCommandsAtOnceWithoutAPeer(t *testing.T) {
	t.Parallel()
	const posts, reads = 4, 4
	n := foundWithGroup(t, tcp)
	thread := n.manager.newThread("Tea").Thread
	newcomer := n.addClient()

	var commands errgroup.Group
	for i := range posts {
		commands.Go(func() error {
			_, err := newcomer.tryPost(thread, fmt.Sprint("cup ", i))
			return err
		})
	}
	outputs := make([]string, reads)
	for i := range outputs {
		commands.Go(func() (err error) {
			outputs[i], err = newcomer.try("read", string(thread))
			return err
		})
	}
	require.NoError(t, commands.Wait())

	whole := n.verify()[thread]
	require.Len(t, whole, 1+posts)
	for _, output := range outputs {
		seen, err := decode[post](output)
		require.NoError(t, err)
		require.NotEmpty(t, seen)
		require.Equal(t, whole[:len(seen)], seen, "a read amid posts shows the thread's beginning")
	}
	require.Equal(t, whole, newcomer.read(thread))
	require.False(t, newcomer.status().Running)
}

func TestCachedRouteNeedsNoManager(t *testing.T) {
	t.Parallel()
	for name, absence := range map[string]absence{
		"stopped": {(*home).stop, func(h *home) { h.start() }},
		"paused":  {(*home).pause, (*home).resume},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := foundWithGroup(t, tcp)
			thread := n.manager.newThread("Tea").Thread
			users := []*home{n.addClient(), n.addPeer("--no-serve")}
			for _, user := range users {
				require.NoError(t, n.ledger.check(thread, user.read(thread)))
			}

			absence.begin(n.manager)
			for _, user := range users {
				require.Equal(t, replicas, user.post(thread, "without the manager").Copies)
				require.NoError(t, n.ledger.check(thread, user.read(thread)))
			}
			absence.end(n.manager)
			n.verify()
		})
	}
}
