package home

import (
	"bytes"
	"fmt"
	"os"
	"reflect"
	"slices"
	"time"

	"kairan/board"
	"kairan/board/trip"
	"kairan/storage/durable"
)

const (
	outboxFile = "outbox.json"
	outboxLock = "outbox.lock" // held while the outbox is read or replaced
)

// A Fate is what has become of a post in the outbox.
type Fate string

// The fates.
const (
	Waiting Fate = "waiting"
	Refused Fate = "refused"
	Sent    Fate = "sent"
)

// A Message is a post and where it is to go.
type Message struct {
	Board  board.Name      `json:"board"`
	Thread board.ThreadKey `json:"thread,omitzero"` // 0 starts a thread
	Title  string          `json:"title,omitzero"`  // of the thread that it starts
	Text   string          `json:"text"`
	Name   string          `json:"name,omitzero"`
	Trip   trip.Code       `json:"trip,omitzero"`
	Sage   bool            `json:"sage,omitzero"`
}

// An OutboxEntry is a post that was not confirmed while its author waited.
type OutboxEntry struct {
	ID string `json:"id"`
	Message
	// Digest stands in for the title, name and text once it is sent, since the post may then be deleted.
	Digest []byte `json:"digest,omitzero"`
	// Keys are those of the requests that stand for this post. It is sent under
	// the first. They are bytes, since a key need not be UTF-8.
	Keys  [][]byte  `json:"keys"`
	Typed bool      `json:"typed,omitzero"` // a person may type it again
	Saved time.Time `json:"saved"`

	Fate    Fate       `json:"fate"`
	Reason  string     `json:"reason,omitzero"` // why it waits, or was refused
	Kind    board.Kind `json:"kind,omitzero"`   // of the refusal
	Hint    string     `json:"hint,omitzero"`
	Receipt Receipt    `json:"receipt,omitzero"`
	Settled time.Time  `json:"settled,omitzero"` // when it was sent or refused
	Told    time.Time  `json:"told,omitzero"`    // when its author learned of that
}

func (m Message) digest() []byte {
	sum := board.NewDigest("message").Bytes(fmt.Appendf(nil, "%q %d %q %q %q %t%s", m.Board, m.Thread, m.Title, m.Text, m.Name, m.Sage, m.Trip)).Sum()
	return sum[:]
}

// Is reports whether the entry is, or was, that message.
func (e *OutboxEntry) Is(m Message) bool {
	return e.Message == m || (e.Digest != nil && bytes.Equal(e.Digest, m.digest()))
}

// DropWords keeps of the message only where it went, and enough to recognise it.
func (e *OutboxEntry) DropWords() {
	e.Digest, e.Title, e.Name, e.Trip, e.Text = e.digest(), "", "", "", ""
}

// A Receipt is the stored proof that an entry was sent.
type Receipt struct {
	Thread board.Alias  `json:"thread"`
	Number board.Number `json:"number"`
	ID     []byte       `json:"id"`
	Copies int          `json:"copies"`
}

type outboxDocument struct {
	header
	Entries []OutboxEntry `json:"entries"`
}

func (outboxDocument) file() string { return outboxFile }

// HasOutbox is false if the outbox is empty. It takes no lock and writes nothing.
func (h Home) HasOutbox() bool {
	_, err := os.Stat(h.path(outboxFile))
	return !missing(err)
}

// UpdateOutbox replaces the outbox, oldest entry first, with what change makes
// of it. No other update runs meanwhile. A change is on disk when it returns,
// and without one nothing is written.
func (h Home) UpdateOutbox(change func([]OutboxEntry) ([]OutboxEntry, error)) error {
	return withLock(h.path(outboxLock), func() error {
		var saved outboxDocument
		if err := h.load(&saved); err != nil && !missing(err) {
			return err
		}
		if slices.ContainsFunc(saved.Entries, func(e OutboxEntry) bool { return e.Fate != Refused && len(e.Keys) == 0 }) {
			return h.malformed(outboxFile, `an entry has no "keys"`)
		}
		entries, err := change(slices.Clone(saved.Entries))
		switch {
		case err != nil || reflect.DeepEqual(entries, saved.Entries):
			return err
		case len(entries) > 0:
			return h.save(outboxDocument{header{documentVersion}, entries})
		}
		if err := h.remove(outboxFile); err != nil {
			return err
		}
		return durable.SyncDir(h.dir)
	})
}
