package peer

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/reflect/protoreflect"

	"kairan/board"
	"kairan/groups/client"
	"kairan/groups/home"
	"kairan/groups/wire"
	"kairan/p2p"
)

// everyRequest makes one request of each kind that the protocol has, for a group.
func everyRequest(group uint32) (requests []*wire.Request) {
	kinds := new(wire.Request).ProtoReflect().Descriptor().Oneofs().ByName("kind").Fields()
	for i := range kinds.Len() {
		request := &wire.Request{Group: group}
		request.ProtoReflect().Set(kinds.Get(i), request.ProtoReflect().NewField(kinds.Get(i)))
		requests = append(requests, request)
	}
	return requests
}

// A stranger knows the network's ID, as whoever has seen an old invite does.
func TestStrangerLearnsNothingByAnyRequest(t *testing.T) {
	const name, title = "The tea club", "A private matter"
	options := home.Options{Listen: []board.Address{"/ip4/127.0.0.1/tcp/0"}}
	start := func(h home.Home) *Peer {
		p, err := Start(h, options, slog.New(slog.DiscardHandler))
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, p.Close()) })
		return p
	}
	owners, members := home.At(t.TempDir()), home.At(t.TempDir())
	require.NoError(t, Found(owners, name))
	manager := start(owners)
	_, err := manager.Client().NewThread(t.Context(), board.General, title, client.Draft{Content: board.Content{Text: title}})
	require.NoError(t, err)
	invite, err := manager.Client().Invite(t.Context(), 1, client.DefaultInviteLifetime)
	require.NoError(t, err)
	require.NoError(t, Join(t.Context(), members, invite, options.Listen))
	member := start(members)

	told := ""
	for _, request := range everyRequest(1) {
		if request.GetList() != nil {
			reply, err := member.host.Call(t.Context(), manager.ID(), board.Encode(request))
			require.NoError(t, err)
			told += string(reply)
		}
	}
	require.Contains(t, told, title, "a member's request, no more specific, does get titles")

	for _, server := range []*Peer{manager, member} {
		for _, request := range append(everyRequest(0), everyRequest(1)...) {
			// A connection is good for only a few calls.
			stranger, err := p2p.New(p2p.Config{Network: invite.Network, Key: board.NewKey(), LoopbackOnly: true, Known: []board.Contact{server.host.Contact(server.ID())}})
			require.NoError(t, err)
			reply, err := stranger.Call(t.Context(), server.ID(), board.Encode(request))
			require.NoError(t, err)
			require.NoError(t, stranger.Close())
			requireOnlyDirections(t, reply, manager.ID())
			assert.NotContains(t, string(reply), name, request)
		}
	}
}

// requireOnlyDirections allows a refusal to say no more than where to join.
func requireOnlyDirections(t *testing.T, reply []byte, manager board.PeerID) {
	t.Helper()
	response, err := wire.DecodeResponse(reply)
	require.NoError(t, err)
	require.Error(t, response.Err())
	for field := range response.ProtoReflect().Range {
		assert.Contains(t, []protoreflect.Name{"problem", "mandate", "leader", "contacts"}, field.Name(), response)
	}
	for _, contact := range response.GetContacts() {
		assert.Equal(t, manager, board.ContactFrom(contact).Peer)
	}
}
