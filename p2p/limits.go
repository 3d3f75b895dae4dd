package p2p

import "time"

// MaxFrame is the size of the largest message, request, reply or feed frame.
const MaxFrame = 4 << 20

// What one admitted peer may ask of another.
const (
	maxCalls        = 2048     // in flight on one stream
	maxCallBytes    = 32 << 20 // of requests in flight on one stream
	maxFeeds        = 200      // QUIC allows 256 streams on a connection
	maxQueuedFrames = 8192     // waiting for one stream
	maxQueuedBytes  = 64 << 20
)

// What anyone may send before showing a pass.
const (
	maxHello           = 4 << 10
	maxStrangerRequest = 4 << 10
	maxStrangerCalls   = 8 // on one connection
)

// Connections and streams. An address may be a whole campus behind one router,
// and each command makes a connection of its own. Loopback has no limit by address.
const (
	maxConnections        = 4096
	maxHandshakes         = 512
	maxStreams            = 16384
	maxUnnamedStreams     = 2048 // opened, with no protocol chosen yet
	maxWindowBytes        = 8 << 30
	maxPeerConnections    = 8
	maxPeerStreams        = 256 // in each direction
	maxPeerWindowBytes    = 512 << 20
	maxAddressConnections = 512
	addressDialsPerSecond = 200
	addressDialBurst      = 2000
	trimConnectionsAbove  = 1024 // only those that carry none of our streams
	trimConnectionsTo     = 768
)

// Finding and dialling peers.
const (
	dialTimeout     = 5 * time.Second
	helloTimeout    = 10 * time.Second
	quicDelay       = 250 * time.Millisecond // TCP's head start
	redialPause     = 50 * time.Millisecond
	refusedPause    = time.Second
	slowDial        = 500 * time.Millisecond // a lookup starts beside a dial this slow
	lookupTimeout   = 5 * time.Second
	lookupPause     = time.Second // between lookups of one peer
	maxLookups      = 32          // at once
	rememberedPeers = 1024        // for pacing lookups and warnings
)

// A tuning holds the constants that tests need to vary.
type tuning struct {
	version   uint32        // of everything that peers say to each other
	admission time.Duration // a connection has this long to show a pass
	heartbeat time.Duration // each end of a stream sends something this often
	patience  time.Duration // for one whole frame to arrive, or to leave
	silence   time.Duration // that a peer which owes an answer may keep
	rejoin    time.Duration // between attempts to reach a manager's DHT
}

var standard = tuning{
	version:   2,
	admission: 15 * time.Second,
	heartbeat: 10 * time.Second,
	patience:  45 * time.Second,
	silence:   4 * time.Second,
	rejoin:    2 * time.Second,
}
