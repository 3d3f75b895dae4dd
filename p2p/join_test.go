package p2p

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
)

// knowing describes a host that starts with an address book.
func knowing(config Config, book ...board.Contact) Config {
	config.Known = book
	return config
}

// silentAddress accepts connections and says nothing, like a path that drops packets.
func silentAddress(t *testing.T) board.Address {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return board.Address(fmt.Sprint("/ip4/127.0.0.1/tcp/", listener.Addr().(*net.TCPAddr).Port))
}

// refusingAddress is where a host listened until a moment ago.
func refusingAddress(t *testing.T) board.Address {
	v := newVillage(t)
	gone := v.start(v.stranger(overTCP))
	require.NoError(t, gone.Close())
	return gone.Listening()[0]
}

func onEachDeadAddress(t *testing.T, test func(t *testing.T, dead []board.Address)) {
	t.Run("refusing", func(t *testing.T) { test(t, []board.Address{refusingAddress(t)}) })
	t.Run("silent", func(t *testing.T) { test(t, []board.Address{silentAddress(t)}) })
}

// hamlet starts a manager and members, and waits until they all know one another.
func (v *village) hamlet(config Config, size int) (manager *Host, members []*Host) {
	manager = v.serve(config, stub{})
	for range size {
		member := v.serve(v.member(overTCP, manager), stub{})
		for _, other := range append(members, manager) {
			eventually(v.t, func() bool { return inRoutingTable(member, other) })
		}
		members = append(members, member)
	}
	return manager, members
}

func TestCommandFindsAMovedManager(t *testing.T) {
	onEachDeadAddress(t, func(t *testing.T, dead []board.Address) {
		v := newVillage(t)
		config := v.resident(overTCP)
		old, members := v.hamlet(config, 2)
		book := old.Met()
		require.Len(t, book, 2)
		require.NoError(t, old.Close())
		moved := v.serve(knowing(config, book...), stub{})
		for _, member := range members {
			eventually(t, func() bool { return slices.Contains(member.Contact(moved.ID()).Addresses, moved.Listening()[0]) })
		}

		gone := board.Contact{Peer: board.NewKey().Peer(), Addresses: dead}
		command := v.start(knowing(v.command(board.Contact{Peer: moved.ID(), Addresses: dead}), gone, contactOf(members[1])))
		if strings.HasSuffix(t.Name(), "refusing") {
			eventually(t, func() bool { return tryPing(t, command, moved.ID()) == nil })
		} else {
			require.NoError(t, tryPing(t, command, moved.ID()), "the first call does not wait for its dial to fail")
		}
		assert.Equal(t, contactOf(moved), command.Met()[0])
	})
}

func TestLookupOutlivesAStaleAnswer(t *testing.T) {
	v := newVillage(t)
	manager := v.serve(v.resident(overTCP), stub{})
	stale := board.Contact{Peer: manager.ID(), Addresses: []board.Address{silentAddress(t)}}
	config := v.resident(overTCP)
	config.Managers = []board.Contact{stale}
	member := v.serve(config, stub{})
	eventually(t, func() bool { return len(member.node.Peerstore().Addrs(manager.node.ID())) > 0 })

	command := v.start(knowing(v.command(stale), contactOf(member)))
	call := callInBackground(bounded(t), command, manager)
	eventually(t, func() bool { return command.finder.absences.Contains(manager.node.ID()) })
	manager.Learn(contactOf(member))
	require.NoError(t, tryPing(t, manager, member.ID()))
	require.NoError(t, receive(t, call))
}

func TestIdleMemberLooksUpItsManager(t *testing.T) {
	v := newVillage(t)
	v.tuning.rejoin = pollEvery
	neighbour := v.serve(v.resident(overTCP), stub{})
	config := knowing(v.resident(overTCP), contactOf(neighbour))
	config.Managers = []board.Contact{{Peer: board.NewKey().Peer()}}
	member := v.serve(config, stub{})
	eventually(t, member.finder.inTouch)

	// A host that only dials is in no routing table, so nothing but a lookup by its ID leads to it.
	hidden := v.serve(v.resident(), stub{}, neighbour)
	require.NoError(t, hidden.node.Network().Listen(usableAddresses([]board.Address{overTCP})...))
	require.NoError(t, tryPing(t, hidden, neighbour.ID()))
	member.SetManagers([]board.PeerID{hidden.ID()})
	eventually(t, func() bool { return member.connected(hidden.node.ID()) })
}

func TestPeerRestartsWhileTheManagerIsAway(t *testing.T) {
	v := newVillage(t)
	manager, members := v.hamlet(v.resident(overTCP), 2)
	config := knowing(v.member(overTCP, manager), contactOf(members[0]))
	require.NoError(t, manager.Close())

	restarted := v.serve(config, stub{})
	eventually(t, func() bool { return tryPing(t, restarted, members[1].ID()) == nil })
	eventually(t, func() bool { return inRoutingTable(restarted, members[1]) })
}

func TestLonePeerJoinsThroughWhatItLearnsLater(t *testing.T) {
	v := newVillage(t)
	v.tuning.rejoin = pollEvery
	other := v.serve(v.resident(overTCP), stub{})
	lone := v.serve(v.resident(overTCP), stub{}, other)
	eventually(t, func() bool { return inRoutingTable(lone, other) })
	assert.Equal(t, []board.Contact{contactOf(other)}, lone.Heard())
}

func TestServersAreFoundWithoutTheManager(t *testing.T) {
	onEachDeadAddress(t, func(t *testing.T, dead []board.Address) {
		v := newVillage(t)
		manager, members := v.hamlet(v.resident(overTCP), 3)
		require.NoError(t, manager.Close())

		command := v.start(v.command(board.Contact{Peer: manager.ID(), Addresses: dead}), members[0])
		eventually(t, func() bool { return len(command.Servers(bounded(t))) == len(members) })
		servers := command.Servers(bounded(t))
		assert.Equal(t, members[0].ID(), servers[0])
		assert.ElementsMatch(t, []board.PeerID{members[1].ID(), members[2].ID()}, servers[1:])
	})
}

func TestServersAreAdmittedAndListenWithManagersLast(t *testing.T) {
	v := newVillage(t)
	manager, members := v.hamlet(v.resident(overTCP), 2)
	for _, config := range []Config{v.command(), v.stranger(overTCP)} {
		require.NoError(t, tryPing(t, v.start(config, members[0]), members[0].ID()))
	}
	assert.Equal(t, []board.PeerID{members[1].ID(), manager.ID()}, members[0].Servers(bounded(t)))
	assert.Equal(t, []board.Contact{contactOf(manager), contactOf(members[1])}, members[0].Met())
}

func TestNoServersWhenAllRefuse(t *testing.T) {
	v := newVillage(t)
	gone := board.Contact{Peer: board.NewKey().Peer(), Addresses: []board.Address{refusingAddress(t)}}
	command := v.start(knowing(v.command(), gone))
	assert.Empty(t, command.Servers(bounded(t)))
	require.NoError(t, command.Close())
	assert.Empty(t, command.Servers(bounded(t)))
}

func TestStrangerCallsThePeersOfItsInvite(t *testing.T) {
	v := newVillage(t)
	_, members := v.hamlet(v.resident(overTCP), 1)
	stranger := v.start(knowing(v.stranger(), contactOf(members[0])))
	require.Equal(t, []board.PeerID{members[0].ID()}, stranger.Servers(bounded(t)))
	require.NoError(t, tryPing(t, stranger, members[0].ID()))
	assert.Nil(t, stranger.finder.started())
}

func TestHostKeepsInTouchWithThePresentManagers(t *testing.T) {
	v := newVillage(t)
	v.tuning.rejoin = pollEvery
	first, members := v.hamlet(v.resident(overTCP), 1)
	member, config := members[0], v.resident(overTCP)
	second := v.serve(config, stub{})
	member.Learn(contactOf(second))
	member.SetManagers([]board.PeerID{second.ID(), member.ID()})
	eventually(t, func() bool { return inRoutingTable(member, second) })
	require.NoError(t, second.Close())

	restarted := v.serve(again(config, second), stub{})
	eventually(t, func() bool { return inRoutingTable(member, restarted) })
	assert.Equal(t, []board.PeerID{second.ID(), member.ID()}, member.Managers())
	assert.NotContains(t, member.finder.attended, first.node.ID())
}

func TestAddressBookDoesNotOpenTheGate(t *testing.T) {
	v := newVillage(t)
	// The unspecified address is not loopback, yet could lead only to this test's server.
	server := v.serve(v.resident(overTCP), stub{})
	port := server.Listening()[0][len("/ip4/127.0.0.1"):]
	command := v.start(knowing(v.command(), board.Contact{Peer: server.ID(), Addresses: []board.Address{"/ip4/0.0.0.0" + port}}))
	assert.Empty(t, command.Servers(bounded(t)))
	requireProblem(t, tryPing(t, command, server.ID()), board.ErrUnreachable, "has no loopback address")
}

func TestLookupsThinOutAsAnAbsenceGoesOn(t *testing.T) {
	now, lookups := time.Now(), 0
	var absent absence
	for range time.Hour / time.Second {
		if now = now.Add(time.Second); absent.due(now) {
			absent = absent.extended(now)
			lookups++
		}
	}
	assert.InDelta(t, int(time.Hour/longestLookupPause), lookups, 25)

	now = now.Add(time.Hour)
	assert.True(t, absent.extended(now).due(now.Add(lookupPause)), "a new absence starts afresh")
}
