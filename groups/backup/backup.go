// Package backup is the file from which a lost manager is restored.
//
//	"kairan backup\x00"
//	version, 2 bytes
//	Zstandard stream: the manifest, the entries, an end mark
//	"end of backup\x00"
//	SHA-256 of all the above
//
// Every version keeps what is around the stream, so that a release can tell a
// newer file from a damaged one. In the stream, the manifest is a field that
// holds JSON, and an entry is its [Store] in one byte, its key and its value. A
// field is its length as a varint, and its bytes.
package backup

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"time"

	"kairan/board"
	"kairan/groups/home"
	"kairan/groups/manager"
	"kairan/storage"
)

const (
	opening = "kairan backup\x00"
	closing = "end of backup\x00"
	version = 1

	headBytes = len(opening) + 2
	tailBytes = len(closing) + sha256.Size

	// These bound the memory that any file can make a reader use.
	maxManifestBytes = 8 << 20
	windowBytes      = 4 << 20
)

// A Manifest is all that a backup holds besides the stores.
type Manifest struct {
	Made     time.Time       `json:"made"`
	Network  string          `json:"network"` // its name
	Owner    board.Seed      `json:"owner_key"`
	Peer     board.Seed      `json:"peer_key"`
	Author   board.Seed      `json:"author_key"`
	Mandate  board.Seal      `json:"mandate"`
	Reached  []board.Address `json:"reached"` // where the peer itself was
	Contacts []board.Contact `json:"contacts"`
	Options  home.Options    `json:"options"`
}

// NetworkID names the network that was backed up.
func (m Manifest) NetworkID() board.NetworkID { return board.KeyFromSeed(m.Owner).Network() }

// Meet puts fresher contacts before the others.
func (m *Manifest) Meet(contacts []board.Contact) {
	self := board.KeyFromSeed(m.Peer).Peer()
	var others []board.Contact
	for _, contact := range contacts {
		if contact.Peer == self {
			m.Reached = contact.Addresses
		} else if len(others) < home.MaxContacts {
			others = append(others, contact)
		}
	}
	m.Contacts = append(others, m.Contacts...)
}

// OpenMandate returns who the managers were.
func (m Manifest) OpenMandate() (board.Mandate, error) {
	return board.OpenMandate(m.NetworkID(), m.Mandate)
}

// A Store is one of a manager's two.
type Store uint8

// The stores, in their order in a backup.
const (
	endMark Store = iota
	Records
	Archive
)

// An Entry is one key of a store.
type Entry struct {
	Store      Store
	Key, Value []byte
}

// A Source visits the entries of both stores in order, and stops at the first
// error. An entry's bytes are valid only during the visit.
type Source func(visit func(Entry) error) error

// Sizes are the bytes of each store's keys and values.
type Sizes struct{ Records, Archive int64 }

// Total is those of both.
func (s Sizes) Total() int64 { return s.Records + s.Archive }

// A tally checks and counts entries, as they are written and again as they are read.
type tally struct {
	Sizes
	store Store
	key   []byte
}

func (t *tally) add(e Entry) error {
	size := int64(len(e.Key) + len(e.Value))
	switch {
	case len(e.Key) == 0 || len(e.Key) > storage.MaxKey || len(e.Value) > storage.MaxValue:
		return errors.New("an entry has a size that no store takes")
	case e.Store < t.store || (e.Store == t.store && bytes.Compare(e.Key, t.key) <= 0):
		return errors.New("its entries are out of order")
	case e.Store == Records && bytes.HasPrefix(e.Key, manager.RecordPrefix):
		t.Records += size
	case e.Store == Archive:
		t.Archive += size
	default:
		return errors.New("an entry belongs to neither store")
	}
	t.store, t.key = e.Store, append(t.key[:0], e.Key...)
	return nil
}

// A Summary describes a backup that has passed its checks.
type Summary struct {
	Manifest
	Sizes
	FileBytes int64
}
