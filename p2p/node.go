package p2p

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	golog "github.com/ipfs/go-log/v2"
	"github.com/libp2p/go-libp2p"
	"github.com/libp2p/go-libp2p/core/crypto"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/gologshim"
	rcmgr "github.com/libp2p/go-libp2p/p2p/host/resource-manager"
	"github.com/libp2p/go-libp2p/p2p/net/connmgr"
	"github.com/libp2p/go-libp2p/p2p/net/swarm"
	"github.com/libp2p/go-libp2p/p2p/protocol/identify"
	tls "github.com/libp2p/go-libp2p/p2p/security/tls"
	quic "github.com/libp2p/go-libp2p/p2p/transport/quic"
	"github.com/libp2p/go-libp2p/p2p/transport/tcp"
	"github.com/libp2p/go-libp2p/x/rate"
	ma "github.com/multiformats/go-multiaddr"
	mafmt "github.com/multiformats/go-multiaddr-fmt"
	manet "github.com/multiformats/go-multiaddr/net"

	"kairan/board"
)

// A node is the libp2p host beneath a [Host].
type node interface {
	host.Host
	IDService() identify.IDService
}

// configureLibp2p changes the settings that exist only for the whole process.
var configureLibp2p = sync.OnceFunc(func() {
	gologshim.SetDefaultHandler(slog.DiscardHandler)
	golog.SetupLogging(golog.Config{Level: golog.LevelFatal})
	_ = os.Setenv("QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING", "true")
	// We pace our own redials. libp2p would shun a restarted peer for minutes.
	swarm.BackoffBase, swarm.BackoffCoef = 0, 0
})

// newNode makes a node that does not listen yet.
func newNode(key board.Key, announce []ma.Multiaddr, gate gate) (node, error) {
	configureLibp2p()
	seed := key.Seed()
	identity, err := crypto.UnmarshalEd25519PrivateKey(ed25519.NewKeyFromSeed(seed[:]))
	if err != nil {
		return nil, fmt.Errorf("reading the peer key: %w", err)
	}
	resources, err := newResourceManager()
	if err != nil {
		return nil, fmt.Errorf("setting resource limits: %w", err)
	}
	trimmer, err := connmgr.NewConnManager(trimConnectionsTo, trimConnectionsAbove)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("setting connection limits: %w", err), resources.Close())
	}
	var listening atomic.Pointer[network.Network]
	made, err := libp2p.New(
		libp2p.Identity(identity),
		// With SO_REUSEPORT, a second peer could bind a port that is taken.
		libp2p.Transport(tcp.NewTCPTransport, tcp.DisableReuseport()),
		libp2p.Transport(quic.NewTransport),
		libp2p.Security(tls.ID, tls.New),
		libp2p.NoListenAddrs,
		libp2p.AddrsFactory(func(bound []ma.Multiaddr) []ma.Multiaddr {
			if swarmed := listening.Load(); swarmed != nil {
				bound = onInterfaces((*swarmed).ListenAddresses())
			}
			return shortlist(announce, bestFirst(bound))
		}),
		libp2p.ConnectionGater(gate),
		libp2p.MultiaddrResolver(gate),
		libp2p.SwarmOpts(swarm.WithDialRanker(preferTCP), swarm.WithDialTimeout(dialTimeout)),
		// Redialling one dead peer must not pass for a broken UDP or IPv6 route.
		libp2p.UDPBlackHoleSuccessCounter(nil),
		libp2p.IPv6BlackHoleSuccessCounter(nil),
		libp2p.ResourceManager(resources),
		libp2p.ConnectionManager(trimmer),
		libp2p.DisableIdentifyAddressDiscovery(),
		libp2p.DisableRelay(),
		libp2p.DisableMetrics(),
		libp2p.Ping(false),
		libp2p.UserAgent("kairan"),
	)
	if err != nil {
		return nil, fmt.Errorf("starting libp2p: %w", err)
	}
	listening.Store(new(made.Network()))
	return made.(node), nil
}

// onInterfaces puts this machine's present addresses in place of 0.0.0.0 and ::.
// libp2p's own list of them can be a minute old.
func onInterfaces(listen []ma.Multiaddr) (resolved []ma.Multiaddr) {
	var interfaces []ma.Multiaddr
	if slices.ContainsFunc(listen, manet.IsIPUnspecified) {
		interfaces, _ = manet.InterfaceMultiaddrs() // without them, only the specific addresses are known
	}
	for _, address := range listen {
		some, _ := manet.ResolveUnspecifiedAddress(address, interfaces) // fails if no interface is of its family
		resolved = append(resolved, some...)
	}
	return resolved
}

func newResourceManager() (network.ResourceManager, error) {
	const ipv4Address, ipv6Site = 32, 56 // prefix lengths
	limits := rcmgr.PartialLimitConfig{
		System:    rcmgr.ResourceLimits{Conns: maxConnections, Streams: maxStreams, Memory: maxWindowBytes},
		Transient: rcmgr.ResourceLimits{Conns: maxHandshakes, Streams: maxUnnamedStreams},
		PeerDefault: rcmgr.ResourceLimits{
			Conns:           maxPeerConnections,
			StreamsInbound:  maxPeerStreams,
			StreamsOutbound: maxPeerStreams,
			Memory:          maxPeerWindowBytes,
		},
	}
	dials := rate.Limit{RPS: addressDialsPerSecond, Burst: addressDialBurst}
	return rcmgr.NewResourceManager(
		rcmgr.NewFixedLimiter(limits.Build(rcmgr.InfiniteLimits)),
		rcmgr.WithMetricsDisabled(),
		rcmgr.WithLimitPerSubnet(
			[]rcmgr.ConnLimitPerSubnet{{PrefixLength: ipv4Address, ConnCount: maxAddressConnections}},
			[]rcmgr.ConnLimitPerSubnet{{PrefixLength: ipv6Site, ConnCount: maxAddressConnections}},
		),
		rcmgr.WithConnRateLimiters(&rate.Limiter{
			NetworkPrefixLimits: []rate.PrefixLimit{
				{Prefix: netip.MustParsePrefix("127.0.0.0/8")},
				{Prefix: netip.MustParsePrefix("::1/128")},
			},
			SubnetRateLimiter: rate.SubnetLimiter{
				IPv4SubnetLimits: []rate.SubnetLimit{{PrefixLength: ipv4Address, Limit: dials}},
				IPv6SubnetLimits: []rate.SubnetLimit{{PrefixLength: ipv6Site, Limit: dials}},
				GracePeriod:      time.Minute,
			},
		}),
	)
}

// bind listens on each address in turn, since libp2p is content when any one
// of a list works. It returns the addresses with the ports that they got.
func bind(swarmed network.Network, addresses []ma.Multiaddr) ([]board.Address, error) {
	var bound []ma.Multiaddr
	for _, address := range addresses {
		// A name for loopback would not close the gate as its IP address does.
		if !mafmt.IP.Matches(address[:1]) {
			return nil, listenError(address, errNotAnIP)
		}
		if err := swarmed.(*swarm.Swarm).AddListenAddr(address); err != nil {
			return nil, listenError(address, err)
		}
		bound = unique(slices.Concat(bound, swarmed.ListenAddresses()))
	}
	return formatAddresses(bound), nil
}

// libp2pID converts a peer's key to the ID that libp2p knows it by.
func libp2pID(id board.PeerID) peer.ID {
	// Neither step can fail for a key of the right length.
	key, _ := crypto.UnmarshalEd25519PublicKey(id[:])
	converted, _ := peer.IDFromPublicKey(key)
	return converted
}

// boardID is the inverse of libp2pID. It fails for other types of key.
func boardID(id peer.ID) (board.PeerID, error) {
	var converted board.PeerID
	err := converted.UnmarshalText([]byte(id.String()))
	return converted, err
}
