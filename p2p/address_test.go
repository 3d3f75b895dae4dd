package p2p

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/libp2p/go-libp2p/p2p/net/swarm"
	ma "github.com/multiformats/go-multiaddr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
)

// These tests only ask for decisions. None of their addresses is dialled.

func multiaddrs(t *testing.T, addresses ...board.Address) []ma.Multiaddr {
	parsed, err := parseAddresses(addresses)
	require.NoError(t, err)
	return parsed
}

func TestCheckAddress(t *testing.T) {
	for _, good := range append(DefaultListen(), "/ip6/::1/tcp/4001", "/dns/board.example/udp/4001/quic-v1") {
		assert.NoError(t, CheckAddress(good))
	}
	for _, bad := range []board.Address{
		"", "192.0.2.7:4001", "/ip4/192.0.2.7", "/ip4/192.0.2.7/tcp/65536", "/ip4/192.0.2.7/udp/4001",
		"/ip4/192.0.2.7/tcp/4001/ws", "/unix/tmp/socket", "/dnsaddr/board.example/tcp/4001",
		board.Address("/dns/" + strings.Repeat("a", 300) + "/tcp/4001"),
	} {
		assert.ErrorIs(t, CheckAddress(bad), board.ErrInvalid, bad)
	}
}

func TestLoopbackOnlyGateAllowsNothingElse(t *testing.T) {
	for address, loopback := range map[board.Address]bool{
		"/ip4/127.0.0.1/tcp/4001":         true,
		"/ip4/127.8.9.1/udp/4001/quic-v1": true,
		"/ip6/::1/tcp/4001":               true,
		"/ip4/0.0.0.0/tcp/4001":           false,
		"/ip4/192.168.1.7/tcp/4001":       false,
		"/ip4/192.0.2.7/udp/4001/quic-v1": false,
		"/ip6/2001:db8::7/tcp/4001":       false,
		"/dns4/board.example/tcp/4001":    false,
	} {
		parsed := multiaddrs(t, address)[0]
		assert.Equal(t, loopback, IsLoopback(address), address)
		assert.Equal(t, loopback, gate{loopbackOnly: true}.InterceptAddrDial("", parsed), address)
		assert.True(t, gate{}.InterceptAddrDial("", parsed), address)
	}
}

func TestListeningOnLoopbackAloneClosesTheGate(t *testing.T) {
	v := newVillage(t)
	listener := v.resident(overTCP, overQUIC)
	listener.LoopbackOnly = false
	command := v.command()
	command.LoopbackOnly = false
	near, far := multiaddrs(t, "/ip4/127.0.0.1/tcp/1")[0], multiaddrs(t, "/ip4/192.0.2.7/tcp/4001")[0]

	for name, test := range map[string]struct {
		config   Config
		dialsFar bool
	}{
		"listens on loopback": {listener, false},
		"told to stay":        {v.command(), false},
		"neither":             {command, true},
	} {
		// libp2p asks the same question before each dial, the DHT's included.
		dialer := v.start(test.config).node.Network().(*swarm.Swarm)
		assert.True(t, dialer.CanDial("", near), name)
		assert.Equal(t, test.dialsFar, dialer.CanDial("", far), name)
	}
	assert.False(t, allLoopback([]ma.Multiaddr{near, far}))
}

func TestLoopbackOnlyHostSaysWhyItDoesNotDial(t *testing.T) {
	v := newVillage(t)
	// No transport can dial this address, whatever the gate says.
	far, nowhere := board.NewKey().Peer(), ma.StringCast("/ip4/192.0.2.7")
	host := v.start(v.command())
	host.node.Peerstore().AddAddr(libp2pID(far), nowhere, time.Hour)
	hint := requireProblem(t, tryPing(t, host, far), board.ErrUnreachable, "dials only loopback")
	assert.Contains(t, hint, "--listen")
}

func TestLoopbackOnlyGateLooksUpNoName(t *testing.T) {
	_, err := gate{loopbackOnly: true}.ResolveDNSComponent(t.Context(), multiaddrs(t, "/dns4/localhost/tcp/1")[0], 1)
	assert.ErrorIs(t, err, swarm.ErrGaterDisallowedConnection)
}

func TestPreferTCP(t *testing.T) {
	const (
		lanTCP     = "/ip4/192.168.1.7/tcp/1"
		lanQUIC    = "/ip4/192.168.1.7/udp/1/quic-v1"
		otherQUIC  = "/ip4/192.168.1.8/udp/1/quic-v1"
		publicTCP  = "/dns4/example.org/tcp/1"
		publicQUIC = "/dns4/example.org/udp/1/quic-v1"
	)
	plan := map[string]time.Duration{}
	for _, dial := range preferTCP(multiaddrs(t, lanQUIC, lanTCP, otherQUIC, publicQUIC, publicTCP)) {
		plan[dial.Addr.String()] = dial.Delay
	}
	assert.Equal(t, map[string]time.Duration{lanTCP: 0, publicTCP: 0, otherQUIC: quicDelay, publicQUIC: quicDelay}, plan)
}

func TestBestFirst(t *testing.T) {
	ordered := bestFirst(multiaddrs(t,
		"/ip4/127.0.0.1/tcp/1", "/ip6/fe80::1/tcp/1", "/ip4/10.0.0.7/tcp/1", "/ip4/0.0.0.0/tcp/1", "/dns4/example.org/tcp/1"))
	assert.Equal(t, []board.Address{"/dns4/example.org/tcp/1", "/ip4/10.0.0.7/tcp/1", "/ip4/127.0.0.1/tcp/1"}, formatAddresses(ordered))
}

func TestAnnouncedAddressesComeFirst(t *testing.T) {
	v := newVillage(t)
	config := v.resident(overTCP)
	outside := func(listening []board.Address) []board.Address {
		return []board.Address{board.Address(strings.Replace(string(listening[0]), "127.0.0.1", "192.0.2.7", 1))}
	}
	config.Announce = outside
	host := v.start(config)
	assert.Equal(t, append(outside(host.Listening()), host.Listening()...), contactOf(host).Addresses)
}

func TestLearnKeepsTheNewestAddressesAndTheManagers(t *testing.T) {
	at := func(port int) board.Address { return board.Address(fmt.Sprint("/ip4/127.0.0.1/tcp/", port)) }
	v, peer := newVillage(t), board.NewKey().Peer()
	host := v.start(v.command(board.Contact{Peer: peer, Addresses: []board.Address{at(999)}}))
	for port := 1; port <= 2*board.MaxAddresses; port++ {
		host.Learn(board.Contact{Peer: peer, Addresses: []board.Address{"/carrier-pigeon", at(port)}})
	}
	known := host.Contact(peer).Addresses
	require.Len(t, known, board.MaxAddresses)
	assert.Equal(t, at(2*board.MaxAddresses), known[0])
	assert.NotContains(t, known, at(1))
	assert.Contains(t, formatAddresses(host.hints.of(libp2pID(peer))), at(999))
}

func TestPeerIDsAreLibp2ps(t *testing.T) {
	v := newVillage(t)
	host := v.start(v.resident())
	assert.Equal(t, host.node.ID(), libp2pID(host.ID()))
	assert.Equal(t, host.node.ID().String(), host.ID().String())
}
