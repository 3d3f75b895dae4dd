package api

import (
	"context"

	"kairan/board"
)

// A Diagnosis says what a home reaches, how, and how others reach it.
type Diagnosis struct {
	Peer    board.PeerID `json:"peer"`
	Running bool         `json:"running"`
	// Access is none, loopback, unknown, lan, direct, punching or relay.
	Access  string          `json:"access"`
	Outside string          `json:"outside,omitzero"` // the public IP address that others see
	Open    []board.Address `json:"open"`             // where another peer could dial this one
	Mapped  []board.Address `json:"mapped"`           // forwarded by the router on request
	Relays  []board.PeerID  `json:"relays"`
	Routes  []Route         `json:"routes"`
	Cutoff  bool            `json:"cutoff"` // no manager answers
	Advice  []Advice        `json:"advice"`
}

// A Path is the kind of a [Route].
type Path string

// The paths.
const (
	PathDirect  Path = "direct"
	PathPunched Path = "punched"
	PathRelayed Path = "relayed"
	PathNone    Path = "none"
)

// A Route is the way to a manager, or to a member of a group.
type Route struct {
	Peer        board.PeerID  `json:"peer"`
	Group       board.GroupID `json:"group,omitzero"` // left out for a manager
	Path        Path          `json:"path"`
	Address     board.Address `json:"address,omitzero"` // of the relay, if there is one
	Relay       board.PeerID  `json:"relay,omitzero"`
	RoundTripMS int64         `json:"round_trip_ms"`
	Trouble     string        `json:"trouble,omitzero"`
}

// An Advice is a problem and what to do about it.
type Advice struct {
	Problem string `json:"problem"`
	Hint    string `json:"hint"`
}

// Doctor tries every manager and member. That can take some seconds.
func (c *Client) Doctor(ctx context.Context) (Diagnosis, error) {
	return one[Diagnosis](ctx, c, request{path: "/doctor"})
}
