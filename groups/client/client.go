package client

import (
	"context"
	"time"

	"kairan/board"
	"kairan/groups/wire"
)

// A Network is a client's way to other peers, and its clock.
type Network interface {
	// Call sends a request and waits for the response. The error is the
	// transport's; a refusal is in the response.
	Call(ctx context.Context, call Call) (*wire.Response, error)
	// Subscribe sends a read and passes on each page that the member pushes. The
	// call's patience is for each page.
	Subscribe(ctx context.Context, call Call, each func(*wire.Response) error) error
	// Learn notes where a peer may be found.
	Learn(board.Contact)
	// Contact returns where a peer is known to listen.
	Contact(board.PeerID) board.Contact
	// Servers returns some peers that are thought to be running, found by any means.
	Servers(ctx context.Context) []board.PeerID

	// Together calls do with each number below count, several at a time.
	Together(count int, do func(int))
	Now() time.Time
	Sleep(ctx context.Context, pause time.Duration) error
}

// A Call is one request to one peer.
type Call struct {
	To       board.PeerID
	Request  *wire.Request
	Patience time.Duration // for silence; a large response may take longer to arrive

	// Hedge, if it is not nil, is called when the peer has taken so long.
	Slow  time.Duration
	Hedge func() []Hedge
}

// A Hedge is a request to another peer than one that is slow. Any response to it
// that brings a roster stands in for that one's response.
type Hedge struct {
	After   time.Duration // from when that one was found slow
	To      board.PeerID
	Request *wire.Request
}

// A Cache keeps what a client has learned for the processes that follow it.
type Cache interface {
	Load(name string) []byte
	Update(name string, merge func(old []byte) []byte) error
}

// Config is what a client is made from.
type Config struct {
	Identity board.Identity
	Mandate  board.Mandate  // the home's; a newer one may be learned
	Seeds    []board.PeerID // for a newcomer, who has none: whom to ask first
	Network  Network
	Cache    Cache
	// Spread picks the member that is asked first. It should differ between
	// clients, so that even those that read only once share out the load.
	Spread uint32
	// Visitor says that the identity's own peer is not running, so that there
	// is no point in waiting for it.
	Visitor bool
	// Verify checks posts' signatures. It is [board.Verify] if nil.
	Verify func([]board.Claim) []bool
}

// A Client acts for one author. It is safe for concurrent use.
type Client struct {
	identity board.Identity
	seeds    []board.PeerID
	network  Network
	memory   *memory
	turns    *turns
	visitor  bool
	verify   func([]board.Claim) []bool
}

// New makes a client. It contacts nobody until it is used.
func New(config Config) *Client {
	if config.Verify == nil {
		config.Verify = board.Verify
	}
	return &Client{
		identity: config.Identity,
		seeds:    config.Seeds,
		network:  config.Network,
		memory:   newMemory(config),
		turns:    newTurns(config.Spread),
		visitor:  config.Visitor,
		verify:   config.Verify,
	}
}

// As returns a client for another author of the same network, which shares
// this one's connections and routes.
func (c *Client) As(identity board.Identity) *Client {
	other := *c
	other.identity = identity
	return &other
}

// Remember writes what the client has learned to its cache.
func (c *Client) Remember() error { return c.memory.save() }
