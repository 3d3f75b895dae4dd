//go:build unix

package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSecretInANameReachesNoOtherHome(t *testing.T) {
	t.Parallel()
	const public, secret = "Aki of the tea room", "open-sesame-4711"
	const name = public + "#" + secret
	n := foundWithGroup(t, tcp)
	others := n.homes
	peer, client := n.addPeer("--no-serve"), n.addClient()

	thread := client.newThread("Tea", "--name", name).Thread
	client.post(thread, "by a command alone", "--name", name)
	peer.post(thread, "by a command and a peer", "--name", name)
	_, err := peer.postByAPI(thread, draft{Text: "by the API", Name: name})
	require.NoError(t, err)
	for i, shown := range n.verify()[thread] {
		diamond := []string{"◆", "◆", "◇", "◇"}[i] // the client has used the key first
		require.Equal(t, public+" "+diamond+"tEFP730B7lAL", shown.Name)
	}

	members := n.members(thread)
	for _, h := range others {
		h.kill() // leaves its files as they are, with nothing tidied away
		require.Empty(t, h.traces(secret))
		require.NotContains(t, h.peer.stderr.String(), secret)
	}
	for _, member := range members {
		require.NotEmpty(t, member.traces(public), "the search must be able to find a name")
	}
}
