package p2p

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"

	golog "github.com/ipfs/go-log/v2"
	"github.com/libp2p/go-libp2p"
	"github.com/libp2p/go-libp2p/core/event"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/transport"
	"github.com/libp2p/go-libp2p/gologshim"
	"github.com/libp2p/go-libp2p/p2p/net/connmgr"
	"github.com/libp2p/go-libp2p/p2p/net/swarm"
	"github.com/libp2p/go-libp2p/p2p/protocol/identify"
	tls "github.com/libp2p/go-libp2p/p2p/security/tls"
	quic "github.com/libp2p/go-libp2p/p2p/transport/quic"
	"github.com/libp2p/go-libp2p/p2p/transport/quicreuse"
	"github.com/libp2p/go-libp2p/p2p/transport/tcp"
	"go.uber.org/fx"

	"kairan/board"
)

// A node is the libp2p host beneath a [Host].
type node struct {
	identifyingHost
	upgrader    transport.Upgrader
	scout       scout
	whereabouts *whereabouts
}

type identifyingHost interface {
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
func newNode(key board.Key, gate gate) (*node, error) {
	configureLibp2p()
	resources, err := newResourceManager()
	if err != nil {
		return nil, fmt.Errorf("setting resource limits: %w", err)
	}
	trimmer, err := connmgr.NewConnManager(trimConnectionsTo, trimConnectionsAbove)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("setting connection limits: %w", err), resources.Close())
	}
	n := &node{whereabouts: &whereabouts{}}
	var sockets *quicreuse.ConnManager
	made, err := libp2p.New(
		libp2p.Identity(libp2pKey(key)),
		// With SO_REUSEPORT, a second peer could bind a port that is taken.
		libp2p.Transport(tcp.NewTCPTransport, tcp.DisableReuseport()),
		libp2p.Transport(quic.NewTransport),
		libp2p.Security(tls.ID, newCorkedTLS),
		libp2p.NoListenAddrs,
		libp2p.AddrsFactory(n.whereabouts.all),
		libp2p.ConnectionGater(gate),
		libp2p.MultiaddrResolver(gate),
		libp2p.SwarmOpts(swarm.WithDialRanker(preferTCP), swarm.WithDialTimeout(dialTimeout)),
		// Redialling one dead peer must not pass for a broken UDP or IPv6 route.
		libp2p.UDPBlackHoleSuccessCounter(nil),
		libp2p.IPv6BlackHoleSuccessCounter(nil),
		libp2p.ResourceManager(resources),
		libp2p.ConnectionManager(trimmer),
		libp2p.DisableIdentifyAddressDiscovery(),
		// The host adds relaying and hole punching itself, behind the hello.
		libp2p.DisableRelay(),
		libp2p.WithFxOption(fx.Populate(&n.upgrader, &sockets)),
		libp2p.DisableMetrics(),
		libp2p.Ping(false),
		libp2p.UserAgent("kairan"),
	)
	if err != nil {
		return nil, fmt.Errorf("starting libp2p: %w", err)
	}
	changes, err := made.EventBus().Emitter(new(event.EvtAutoRelayAddrsUpdated))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting libp2p: %w", err), made.Close())
	}
	n.whereabouts.attach(made.Network(), changes)
	n.identifyingHost, n.scout = made.(identifyingHost), newScout(sockets)
	return n, nil
}
