package p2p

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/p2p/p2ppb"
)

func TestCheckFindsOnlyThePortsAtWhichTheAskerAnswers(t *testing.T) {
	v := newVillage(t)
	manager, neighbour := v.serve(v.resident(overTCP), stub{}), v.serve(v.resident(overTCP), stub{})
	asker := v.serve(v.resident(overTCP), stub{}, manager)
	require.NoError(t, tryPing(t, asker, manager.ID()))
	own, other := portsOf(usableAddresses(asker.Listening())), portsOf(usableAddresses(neighbour.Listening()))

	for _, test := range []struct {
		check *p2ppb.Check
		open  []board.Address
		reach board.Reach
	}{
		{&p2ppb.Check{Ports: other}, nil, board.ReachRelayed},
		{&p2ppb.Check{Ports: other, Punchable: true}, nil, board.ReachPunched},
		{&p2ppb.Check{Ports: append(other, own...)}, asker.Listening(), board.ReachDirect},
		{&p2ppb.Check{}, nil, board.ReachDirect},
		{&p2ppb.Check{Ports: append(other, other[0], 0, 1<<20, own[0])}, nil, board.ReachRelayed}, // past maxCheckedPorts
	} {
		seen, err := asker.ask(bounded(t), manager.node.ID(), test.check)
		require.NoError(t, err)
		assert.Equal(t, netip.MustParseAddr("127.0.0.1"), seen.ip)
		assert.Equal(t, test.open, formatAddresses(seen.open), test.check)
		assert.Equal(t, test.reach, manager.Reach(asker.ID()), test.check)
	}
}

func TestScoutLeavesFromTheListenPort(t *testing.T) {
	v := newVillage(t)
	observer, host := v.start(v.resident(overQUIC)), v.start(v.resident(overQUIC))
	observed, err := host.node.scout.observed(bounded(t), observer.node.ID(), usableAddresses(observer.Listening())[0])
	require.NoError(t, err)
	assert.EqualValues(t, host.Listening()[0], observed.String())
	assert.False(t, observer.connected(host.node.ID()))
}

// The addresses from here on are only judged, never dialled.

func TestSteady(t *testing.T) {
	const kept, changed, other = "/ip4/11.0.0.1/udp/4001/quic-v1", "/ip4/11.0.0.1/udp/50000/quic-v1", "/ip4/11.0.0.1/udp/50001/quic-v1"
	for want, cases := range map[bool][][]board.Address{
		true:  {nil, {kept}, {kept, kept}, {changed, changed}},
		false: {{changed}, {changed, other}, {kept, changed}},
	} {
		for _, observed := range cases {
			assert.Equal(t, want, steady(usableAddresses(observed), []uint32{4001}), observed)
		}
	}
}

func TestPunchTargetsAreOnTheLANOnlyBehindTheSameRouter(t *testing.T) {
	const outside, inside = "/ip4/11.0.0.1/udp/1/quic-v1", "/ip4/192.168.1.7/udp/1/quic-v1"
	offered := multiaddrs(t, outside, inside, "/ip4/127.0.0.1/udp/1/quic-v1", "/ip4/11.0.0.1/tcp/1")
	assert.Equal(t, multiaddrs(t, outside, inside), punchTargets(offered, multiaddrs(t, "/ip4/11.0.0.1/udp/2/quic-v1")))
	assert.Equal(t, multiaddrs(t, outside), punchTargets(offered, multiaddrs(t, "/ip4/11.0.0.2/udp/2/quic-v1")))
}

func TestRelayedAddressesAreKeptButCannotBeListenedOn(t *testing.T) {
	circuit := board.Address(circuitThrough(libp2pID(board.NewKey().Peer())).String())
	const public, lan board.Address = "/dns4/example.org/tcp/1", "/ip4/10.0.0.7/tcp/1"
	kept := usableAddresses([]board.Address{lan, public + circuit, circuit, public + circuit + circuit, public + "/p2p-circuit", public})
	assert.Equal(t, []board.Address{public, public + circuit, lan}, formatAddresses(bestFirst(kept)))
	assert.ErrorIs(t, CheckAddress(public+circuit), board.ErrInvalid)
	assert.False(t, IsPublic(public+circuit))
	assert.False(t, gate{}.InterceptAddrDial("", kept[1]), "libp2p would dial the relay without a hello")
}
