package board

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestInviteWastesNoPlaceOnRelayedAddresses(t *testing.T) {
	relayed := Address("/ip4/192.0.2.7/tcp/1/p2p/" + NewKey().Peer().String() + "/p2p-circuit")
	hidden := Contact{Peer: NewKey().Peer(), Addresses: []Address{relayed}}
	open := Contact{Peer: NewKey().Peer(), Addresses: []Address{relayed, "/ip4/192.0.2.8/tcp/1"}}
	parsed, err := ParseInvite(Invite{Others: []Contact{hidden, open}}.String())
	require.NoError(t, err)
	assert.Equal(t, []Contact{{Peer: open.Peer, Addresses: open.Addresses[1:]}}, parsed.Others)
}
