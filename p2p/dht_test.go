package p2p

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
)

// member describes a resident that listens and is told only of its manager.
func (v *village) member(listen board.Address, manager *Host) Config {
	config := v.resident(listen)
	config.Managers = []board.Contact{contactOf(manager)}
	return config
}

func inRoutingTable(host, of *Host) bool {
	return of.finder.kademlia.RoutingTable().Find(libp2pID(host.ID())) != ""
}

func TestPeerIsFoundByItsKeyAlone(t *testing.T) {
	onEachTransport(t, func(t *testing.T, listen board.Address) {
		v := newVillage(t)
		manager := v.serve(v.resident(listen), stub{})
		member := v.serve(v.member(listen, manager), stub{})
		eventually(t, func() bool { return inRoutingTable(member, manager) })

		command := v.start(v.command(contactOf(manager)))
		require.NoError(t, tryPing(t, command, member.ID()))
		assert.False(t, inRoutingTable(command, manager), "a command serves nobody")
	})
}

func TestPeerAtANewAddressIsFound(t *testing.T) {
	onEachTransport(t, func(t *testing.T, listen board.Address) {
		v := newVillage(t)
		manager := v.serve(v.resident(listen), stub{})
		config := v.member(listen, manager)
		old := v.serve(config, stub{})
		eventually(t, func() bool { return inRoutingTable(old, manager) })
		command := v.start(v.command(contactOf(manager)), old)
		require.NoError(t, tryPing(t, command, old.ID()))
		require.NoError(t, old.Close())
		awaitDisconnection(t, command, old)

		moved := v.serve(config, stub{})
		require.NoError(t, tryPing(t, moved, manager.ID()))
		eventually(t, func() bool { return tryPing(t, command, moved.ID()) == nil })
		assert.Contains(t, command.Contact(moved.ID()).Addresses, moved.Listening()[0])
	})
}

func TestMembersFindEachOtherWithoutTheManager(t *testing.T) {
	v := newVillage(t)
	manager := v.serve(v.resident(overTCP), stub{})
	first := v.serve(v.member(overTCP, manager), stub{})
	eventually(t, func() bool { return inRoutingTable(first, manager) })
	second := v.serve(v.member(overTCP, manager), stub{})
	eventually(t, func() bool { return inRoutingTable(first, second) })
	require.NoError(t, manager.Close())

	unlisted := v.serve(v.resident(overTCP), stub{}, first)
	require.NoError(t, tryPing(t, unlisted, first.ID()))
	eventually(t, func() bool { return tryPing(t, second, unlisted.ID()) == nil })
}

func TestMemberRejoinsARestartedManager(t *testing.T) {
	v := newVillage(t)
	v.tuning.rejoin = pollEvery
	config := v.resident(overTCP)
	manager := v.serve(config, stub{})
	member := v.serve(v.member(overTCP, manager), stub{})
	eventually(t, func() bool { return inRoutingTable(member, manager) })
	require.NoError(t, manager.Close())

	restarted := v.serve(again(config, manager), stub{})
	eventually(t, func() bool { return inRoutingTable(member, restarted) })
	require.NoError(t, tryPing(t, restarted, member.ID()))
}

func TestUnknownPeerIsUnreachable(t *testing.T) {
	v := newVillage(t)
	manager := v.serve(v.resident(overTCP), stub{})
	command := v.start(v.command(contactOf(manager)))
	requireProblem(t, tryPing(t, command, board.NewKey().Peer()), board.ErrUnreachable, "has no known address")
}

func TestOutsidersNeitherQueryNorEnterTheDHT(t *testing.T) {
	v, other := newVillage(t), newVillage(t)
	manager := v.serve(v.resident(overTCP), stub{})
	member := v.serve(v.member(overTCP, manager), stub{})
	eventually(t, func() bool { return inRoutingTable(member, manager) })

	outsider := other.serve(other.member(overTCP, manager), stub{})
	requireProblem(t, tryPing(t, outsider, member.ID()), board.ErrUnreachable, "has no known address")
	require.Error(t, manager.finder.kademlia.Ping(bounded(t), libp2pID(outsider.ID())))
	assert.False(t, inRoutingTable(outsider, manager))
	assert.False(t, inRoutingTable(manager, outsider))
}
