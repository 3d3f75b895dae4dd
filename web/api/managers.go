package api

import (
	"context"
	"net/url"

	"kairan/board"
)

// A SeatState is how a manager is, as the leading one sees it.
type SeatState string

// The states.
const (
	SeatLeading   SeatState = "leading"
	SeatFollowing SeatState = "following"
	SeatCopying   SeatState = "copying" // it has no vote until it has all the records
	SeatSilent    SeatState = "silent"
	SeatUnknown   SeatState = "unknown" // no leader could be asked
)

// A Seat is one manager's part of a [Status].
type Seat struct {
	Peer  board.PeerID `json:"peer"`
	State SeatState    `json:"state"`
}

// A Nominee is the body of a request to add a manager.
type Nominee struct {
	Peer string `json:"peer"` // its ID, or the end of that
}

// Managers are all the managers after a change.
type Managers struct {
	Managers []board.PeerID `json:"managers"`
}

// AddManager makes a running peer a manager. Like [Client.RemoveManager], it
// needs the owner's key in the home.
func (c *Client) AddManager(ctx context.Context, peer string) (Managers, error) {
	return one[Managers](ctx, c, request{path: "/managers", body: Nominee{peer}})
}

// RemoveManager makes a manager an ordinary peer again. It need not be running.
func (c *Client) RemoveManager(ctx context.Context, peer string) (Managers, error) {
	return one[Managers](ctx, c, request{path: "/managers/" + url.PathEscape(peer) + "/remove", body: noBody{}})
}

// Contacts lists where the peer is, and then where it knows others to be.
func (c *Client) Contacts(ctx context.Context) ([]board.Contact, error) {
	return all[board.Contact](ctx, c, request{path: "/contacts"})
}

// A StoreEntry is one key of the managers' records, or of the archive.
type StoreEntry struct {
	Archive bool   `json:"archive"`
	Key     []byte `json:"key"`
	Value   []byte `json:"value"`
}

// Stores passes on a snapshot of a manager's records, and then one of its archive.
func (c *Client) Stores(ctx context.Context, each func(StoreEntry) error) error {
	return stream(ctx, c, request{path: "/stores"}, each)
}
