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
	maxFeedRequest  = wireBufferSize // it is held for as long as the feed lasts
)

// What one member may ask of a peer, under all its peer keys together.
const (
	maxMemberStreams   = 1024 // of messages, calls and feeds
	maxMemberArriving  = 32 << 20
	maxMemberCallBytes = 2 * maxCallBytes
	maxMemberUnsent    = 256 << 20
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
	maxConnections        = 16384
	maxHandshakes         = 512
	maxStreams            = 131072
	maxUnnamedStreams     = 8192 // opened, with no protocol chosen yet
	maxWindowBytes        = 8 << 30
	maxPeerConnections    = 8
	maxPeerStreams        = 256 // in each direction
	maxPeerErrands        = 16  // streams of the DHT, of checks, and of hole punching
	maxPeerWindowBytes    = 512 << 20
	maxAddressConnections = 512
	addressDialsPerSecond = 200
	addressDialBurst      = 2000
	trimConnectionsAbove  = 12288 // only those that carry none of our streams
	trimConnectionsTo     = 10240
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
	lookupPause     = time.Second    // between lookups of one peer
	maxLookups      = 32             // at once
	rememberedPeers = maxConnections // their addresses and pulses, and for pacing lookups and warnings
)

// Getting into the DHT, and staying there.
const (
	maxServers         = 16 // that Servers names
	serversTimeout     = 2 * time.Second
	enoughJoined       = 4                     // answers, after which no more known peers are tried
	maxJoins           = 32                    // known peers being tried at once
	joinStagger        = 25 * time.Millisecond // one peer's head start over the next
	joinPoll           = 2 * time.Millisecond
	longestRejoin      = time.Minute // between rounds of all known peers, while none answers
	longestLookupPause = 30 * time.Second
	maxAcquaintances   = 256 // that Met and Heard each name
)

// Getting past routers.
const (
	relayDelay         = 400 * time.Millisecond // the head start of direct addresses
	maxRelaysTried     = 8                      // of those that a peer names
	volunteerRelays    = 2                      // at which to reserve, beside the managers
	circuitBufferSize  = 16 << 10
	reservationLife    = 20 * time.Minute
	reservationRenewal = 5 * time.Minute
	maxChecks          = 512 // being answered at once
	maxCheckedPorts    = 4
	dialBackTimeout    = 2 * time.Second
	maxObservers       = 2
	observeTimeout     = 1500 * time.Millisecond
	outlookLife        = 3 * time.Second
	punchTimeout       = 3 * time.Second // for each of libp2p's three tries
	firstPunchRetry    = 5 * time.Second
	longestPunchRetry  = 30 * time.Minute
	gatewayTimeout     = time.Second
	mappingLife        = 10 * time.Minute
	mappingRenewal     = time.Minute
	drainTimeout       = 2 * time.Second // for the last messages on a relayed stream
)

// A tuning holds the constants that tests need to vary.
type tuning struct {
	version   uint32        // of everything that peers say to each other
	admission time.Duration // a connection has this long to show a pass
	heartbeat time.Duration // each end of a stream sends something this often
	patience  time.Duration // for one whole frame to arrive, or to leave
	silence   time.Duration // that a peer which owes an answer may keep
	rejoin    time.Duration // between attempts to reach a manager's DHT
	vetting   time.Duration // between looks for connected members who have been removed
	handover  time.Duration // a relayed connection stays this long beside a direct one

	lobby             int // connections without a pass and their streams, together
	memberConnections int // under all its peer keys together
	circuits          int // through one relay, to or from one peer
}

var standard = tuning{
	version:   2,
	admission: 15 * time.Second,
	heartbeat: 10 * time.Second,
	patience:  45 * time.Second,
	silence:   4 * time.Second,
	rejoin:    2 * time.Second,
	vetting:   time.Minute,
	handover:  15 * time.Second,

	lobby:             4096,
	memberConnections: 256,
	circuits:          200,
}
