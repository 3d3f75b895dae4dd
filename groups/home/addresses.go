package home

import (
	"bytes"
	"os"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protodelim"

	"kairan/board"
	"kairan/board/boardpb"
)

const (
	// MaxContacts bounds the address book.
	MaxContacts = 256

	bookVersion = 1 // the first byte; the contacts follow, each with its length
)

// Sightings are what one process has to add to the address book.
type Sightings struct {
	Met      []board.Contact // go to the front, in place of their old addresses
	Heard    []board.Contact // at second hand: they push no peer or address out
	Managers []board.PeerID  // are never pushed out
}

func (h Home) book() checkedFile {
	return checkedFile{path: h.path("addresses"), lock: h.path("addresses.lock")}
}

// Contacts reads the address book, with the peers met most lately first. A book
// that is missing, damaged or of another version is empty.
func (h Home) Contacts() []board.Contact { return decodeBook(h.book().load()) }

// ContactsChanged returns when the address book was last written, or the zero time.
func (h Home) ContactsChanged() time.Time {
	info, err := os.Stat(h.book().path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// NoteContacts merges sightings into the address book. To copy a book to a new
// home, give its contacts as met.
func (h Home) NoteContacts(seen Sightings) error {
	if len(seen.Met)+len(seen.Heard) == 0 {
		return nil
	}
	return h.book().update(func(old []byte) []byte { return encodeBook(seen.merge(decodeBook(old))) })
}

func (s Sightings) merge(old []board.Contact) (book []board.Contact) {
	places := map[board.PeerID]int{}
	for _, contact := range slices.Concat(s.Met, old, s.Heard) {
		if _, listed := places[contact.Peer]; !listed && len(contact.Addresses) > 0 {
			places[contact.Peer] = len(book)
			book = append(book, contact)
		}
	}
	for _, contact := range s.Heard {
		met := slices.ContainsFunc(s.Met, func(met board.Contact) bool { return met.Peer == contact.Peer })
		if at, listed := places[contact.Peer]; listed && !met {
			book[at] = book[at].With(contact.Addresses)
		}
	}
	for at := len(book) - 1; at >= 0 && len(book) > MaxContacts; at-- {
		if !slices.Contains(s.Managers, book[at].Peer) {
			book = slices.Delete(book, at, at+1)
		}
	}
	return book
}

func encodeBook(book []board.Contact) []byte {
	encoded := bytes.NewBuffer([]byte{bookVersion})
	for _, contact := range book {
		_, _ = protodelim.MarshalTo(encoded, contact.Proto()) // an address that is not UTF-8 leaves its contact out
	}
	return encoded.Bytes()
}

func decodeBook(encoded []byte) (book []board.Contact) {
	records, ok := bytes.CutPrefix(encoded, []byte{bookVersion})
	if !ok {
		return nil
	}
	for reader := bytes.NewReader(records); reader.Len() > 0; {
		var record boardpb.Contact
		if protodelim.UnmarshalFrom(reader, &record) != nil {
			return nil
		}
		book = append(book, board.ContactFrom(&record))
	}
	return book
}
