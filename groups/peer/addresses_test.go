package peer

import (
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups/home"
)

var anyLoopbackPort = []board.Address{"/ip4/127.0.0.1/tcp/0"}

// startAtANewAddress runs a home's peer until stop, or the end of the test.
func startAtANewAddress(t *testing.T, h home.Home) (p *Peer, stop func()) {
	require.NoError(t, h.SaveOptions(home.Options{}))
	p, err := Start(h, home.Options{Listen: anyLoopbackPort}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	stop = sync.OnceFunc(func() { require.NoError(t, p.Close()) })
	t.Cleanup(stop)
	return p, stop
}

func awaitInBook(t *testing.T, h home.Home, p *Peer) {
	t.Helper()
	require.Eventually(t, func() bool {
		return slices.ContainsFunc(h.Contacts(), func(c board.Contact) bool { return c.Peer == p.ID() && slices.Equal(c.Addresses, p.Addresses()) })
	}, 30*time.Second, 10*time.Millisecond)
}

func TestMovedManagerIsFoundAndRemembered(t *testing.T) {
	owner, helper, reader := home.At(t.TempDir()), home.At(t.TempDir()), home.At(t.TempDir())
	require.NoError(t, Found(owner, "village"))
	manager, stopManager := startAtANewAddress(t, owner)
	invite, err := manager.Client().Invite(t.Context(), 0, time.Hour)
	require.NoError(t, err)
	require.NoError(t, Join(t.Context(), helper, invite, anyLoopbackPort))
	member, _ := startAtANewAddress(t, helper)
	awaitInBook(t, owner, member)
	awaitInBook(t, helper, manager)
	assert.Len(t, member.Contacts(), 2, "the manager is both met and heard of, and is listed once")

	invite.Others = []board.Contact{{Peer: member.ID(), Addresses: member.Addresses()}}
	require.NoError(t, Join(t.Context(), reader, invite, anyLoopbackPort))
	require.NoError(t, reader.SaveOptions(home.Options{Listen: anyLoopbackPort}))
	assert.Equal(t, []board.Contact{invite.Manager, invite.Others[0]}, reader.Contacts())

	stopManager()
	moved, _ := startAtANewAddress(t, owner)
	awaitInBook(t, helper, moved)
	command, err := Visit(reader)
	require.NoError(t, err)
	assert.Eventually(t, func() bool {
		_, err := command.host.Call(t.Context(), moved.ID(), nil)
		return err == nil
	}, 30*time.Second, 10*time.Millisecond)
	require.NoError(t, command.Close())
	awaitInBook(t, reader, moved)
}

func TestNewInviteReachesARunningPeer(t *testing.T) {
	h := home.At(t.TempDir())
	require.NoError(t, Found(h, "village"))
	p, _ := startAtANewAddress(t, h)
	other := board.Contact{Peer: board.NewKey().Peer(), Addresses: p.Addresses()}
	require.NoError(t, Join(t.Context(), h, board.Invite{Network: p.identity.Network, Others: []board.Contact{other}}, nil))
	require.Eventually(t, func() bool { return len(p.host.Contact(other.Peer).Addresses) > 0 }, 30*time.Second, 10*time.Millisecond)
}
