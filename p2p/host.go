package p2p

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"log/slog"
	"sync"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/protocol"
	"github.com/libp2p/go-libp2p/p2p/net/swarm"

	"kairan/board"
)

// Protocol IDs carry no version: that is in the hello, so that a peer of
// another version can be told so.
const (
	protocolPrefix  protocol.ID = "/kairan"
	messageProtocol             = protocolPrefix + "/messages"
	callProtocol                = protocolPrefix + "/calls"
	feedProtocol                = protocolPrefix + "/feeds"
	checkProtocol               = protocolPrefix + "/checks"
	dhtProtocol                 = protocolPrefix + "/kad/1.0.0" // as the DHT spells it
)

// A Config describes a host.
type Config struct {
	Network      board.NetworkID
	Key          board.Key       // the home's peer key, or a throwaway
	Pass         board.Pass      // nil for a newcomer who is about to join
	Listen       []board.Address // empty for a one-off command, which only dials
	LoopbackOnly bool            // dial only loopback; implied by listening only there
	Relay        bool            // carry connections between members; a manager always does
	MapPorts     bool            // ask the router to forward the listen ports
	LAN          bool            // find peers, and be found, by multicast DNS
	Managers     []board.Contact // until SetManagers; kept in touch with
	Known        []board.Contact // further ways into the DHT, likeliest first
	Logger       *slog.Logger    // nil logs nothing
	// Ports are tried in turn for a listen address with port 0, before the system
	// is left to choose. It may be nil.
	Ports iter.Seq[uint16]
	// Announce returns what to tell others before the listen addresses. It may be nil.
	Announce func(listening []board.Address) []board.Address
	// Vet refuses a member whose pass is good but who has since been removed. It
	// guards what never reaches the handler, such as the relay. It may be nil.
	Vet func(board.Caller) error
}

// A Handler answers other peers, and the host itself.
type Handler interface {
	// Message is called in order for each sender, whom it may hold back by blocking.
	Message(from board.Caller, frame []byte)
	// Unreachable is called when messages are dropped because their peer cannot
	// be dialled, and soon after a peer that was getting messages dies.
	Unreachable(peer board.PeerID)
	// Call is called concurrently, and is the only method that a stranger can
	// reach. Its context ends with the stream, or when the caller gives up.
	Call(ctx context.Context, from board.Caller, request []byte) Reply
	// Feed sends frames until it returns. Its context ends when the subscriber leaves.
	Feed(ctx context.Context, from board.Caller, request []byte, send func([]byte) error)
}

// A Reply appends its bytes to an empty buffer, which it must not keep. So a call
// that waits holds none.
type Reply func(buffer []byte) []byte

// A Host is one peer's end of the overlay. It is safe for concurrent use.
type Host struct {
	tuning
	network board.NetworkID
	self    board.Caller
	pass    board.Pass
	log     *slog.Logger
	vet     func(board.Caller) error
	warned  *lru.Cache[string, struct{}]
	pulses  *lru.Cache[board.PeerID, *pulse]
	news    atomic.Uint64

	node       *node
	gate       gate
	listening  []board.Address
	hints      *hints
	conns      *connections
	finder     *finder
	lodger     *lodger
	puncher    *puncher
	services   []io.Closer // libp2p's, all started by New
	allowances allowances
	tasks      *tasks
	closeOnce  func() error

	handler Handler       // set before serving is closed
	serving chan struct{} // closed by Serve

	mu       sync.Mutex
	outboxes map[board.PeerID]*queue
	inboxes  map[board.PeerID]*inbox
	lines    map[board.PeerID]*line
	feeds    map[board.PeerID]int
}

// New starts a host, listening on every address in config.Listen or failing.
func New(config Config) (*Host, error) { return newHost(config, standard) }

func newHost(config Config, tuning tuning) (*Host, error) {
	listen, err := parseAddresses(config.Listen)
	if err != nil {
		return nil, err
	}
	h := &Host{
		tuning:     tuning,
		network:    config.Network,
		self:       board.Caller{Peer: config.Key.Peer()},
		pass:       config.Pass,
		log:        cmp.Or(config.Logger, slog.New(slog.DiscardHandler)),
		warned:     newPeerCache[string, struct{}](),
		pulses:     newPeerCache[board.PeerID, *pulse](),
		gate:       gate{loopbackOnly: config.LoopbackOnly || allLoopback(listen), circuits: &circuits{wanted: map[circuit]int{}}},
		hints:      newHints(config.Managers, config.Known),
		allowances: allowances{holders: map[board.AuthorID]*allowance{}},
		tasks:      newTasks(),
		serving:    make(chan struct{}),
		outboxes:   map[board.PeerID]*queue{},
		inboxes:    map[board.PeerID]*inbox{},
		lines:      map[board.PeerID]*line{},
		feeds:      map[board.PeerID]int{},
	}
	if h.vet = config.Vet; h.vet == nil {
		h.vet = anyone
	}
	if len(config.Pass) > 0 {
		if h.self, err = config.Network.Admit(h.ID(), config.Pass); err != nil {
			return nil, board.Errorf(board.ErrDenied, "this peer's own pass is not valid: %v", err).
				WithHint(hintJoin)
		}
	}
	h.conns = newConnections(h.tasks.ctx, tuning)
	if h.node, err = newNode(config.Key, h.gate); err != nil {
		return nil, err
	}
	h.conns.follow(h.node.Network().(*swarm.Swarm))
	h.finder, h.lodger, h.puncher = newFinder(h), newLodger(h), &puncher{host: h}
	h.closeOnce = sync.OnceValue(h.shutDown)

	err = h.listen(listen, config)
	if err == nil && h.self.Admitted() {
		err = h.startServices(config)
	}
	if err != nil {
		_ = h.Close()
		return nil, err
	}
	return h, nil
}

// startServices starts what an admitted host runs beside its handler.
func (h *Host) startServices(config Config) error {
	if err := h.useRelays(); err != nil || len(config.Listen) == 0 {
		return err
	}
	h.tasks.start(h.keepVetting)
	h.guarded().SetStreamHandler(checkProtocol, h.serveCheck)
	if err := cmp.Or(h.serveRelay(config.Relay), h.finder.serve()); err != nil || h.gate.loopbackOnly {
		return err
	}
	if config.LAN {
		h.discoverLAN()
	}
	if config.MapPorts {
		h.tasks.start(func() { h.keepPortsMapped(usableAddresses(h.listening)) })
	}
	h.lodger.start()
	return h.puncher.start()
}

// ID names this host's peer key.
func (h *Host) ID() board.PeerID { return h.self.Peer }

// Serve starts answering with the handler. It is called at most once, and
// until then other peers find this host unreachable.
func (h *Host) Serve(handler Handler) {
	h.handler = handler
	close(h.serving)
	h.handle(messageProtocol, h.serveMessages)
	h.handle(callProtocol, h.serveCalls)
	h.handle(feedProtocol, h.serveFeed)
}

// handle runs serve for each inbound stream of a protocol, as one of h's tasks.
func (h *Host) handle(id protocol.ID, serve network.StreamHandler) {
	h.node.SetStreamHandler(id, func(stream network.Stream) {
		if !h.tasks.enter() {
			_ = stream.Reset()
			return
		}
		defer h.tasks.leave()
		serve(stream)
	})
}

// Close drops every connection, with whatever was still to be sent, and waits
// for the handler's running methods to return.
func (h *Host) Close() error { return h.closeOnce() }

func (h *Host) shutDown() error {
	h.tasks.stop()
	// Hole punching stops first: libp2p can panic if it dials while the network closes.
	var err error
	for _, service := range h.services {
		err = errors.Join(err, service.Close())
	}
	// The network goes next, to free any task that is stuck in a write.
	err = errors.Join(err, h.node.Network().Close())
	h.tasks.wait()
	return errors.Join(err, h.finder.close(), h.node.Close())
}

// warnOnce logs a refusal, unless it has been logged lately.
func (h *Host) warnOnce(refusal error) {
	explained := board.Explain(refusal)
	if seen, _ := h.warned.ContainsOrAdd(explained.Message, struct{}{}); !seen {
		h.log.Warn("cannot talk to a peer", "cause", explained.Message, "hint", explained.Hint)
	}
}

func newPeerCache[K comparable, V any]() *lru.Cache[K, V] {
	cache, _ := lru.New[K, V](rememberedPeers) // fails only for a size below one
	return cache
}
