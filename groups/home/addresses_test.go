package home

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
)

// numbered makes the contacts from first up to, but without, end.
func numbered(first, end int) (contacts []board.Contact) {
	for i := first; i < end; i++ {
		address := board.Address(fmt.Sprint("/ip4/127.0.0.1/tcp/", i))
		contacts = append(contacts, board.Contact{Peer: board.PeerID{byte(i), byte(i >> 8)}, Addresses: []board.Address{address}})
	}
	return contacts
}

func TestMeetingReplacesAddressesAndHearsayAddsToThem(t *testing.T) {
	h, old := newHome(t), numbered(0, 3)
	assert.Empty(t, h.Contacts())
	require.NoError(t, h.NoteContacts(Sightings{Met: old[:2]}))
	moved := board.Contact{Peer: old[1].Peer, Addresses: []board.Address{"new"}}
	rumour := board.Contact{Peer: old[0].Peer, Addresses: []board.Address{"perhaps"}}
	require.NoError(t, h.NoteContacts(Sightings{Met: []board.Contact{moved}, Heard: []board.Contact{old[2], old[1], rumour, {Peer: board.PeerID{9}}}}))
	assert.Equal(t, []board.Contact{moved, old[0].With(rumour.Addresses), old[2]}, h.Contacts())
}

func TestFullBookKeepsTheLatestAndTheManagers(t *testing.T) {
	h, manager, crowd := newHome(t), numbered(0, 1), numbered(1, MaxContacts+10)
	require.NoError(t, h.NoteContacts(Sightings{Met: manager}))
	require.NoError(t, h.NoteContacts(Sightings{Met: crowd, Heard: numbered(900, 901), Managers: []board.PeerID{manager[0].Peer}}))
	assert.Equal(t, slices.Concat(crowd[:MaxContacts-1], manager), h.Contacts())

	restored := newHome(t)
	require.NoError(t, restored.NoteContacts(Sightings{Met: h.Contacts()}))
	assert.Equal(t, h.Contacts(), restored.Contacts())
}

func TestCommandsMergeIntoTheBookAtOnce(t *testing.T) {
	h, all := newHome(t), numbered(0, 20)
	var running sync.WaitGroup
	for i := range all {
		running.Go(func() { assert.NoError(t, h.NoteContacts(Sightings{Met: all[i : i+1]})) })
	}
	running.Wait()
	assert.ElementsMatch(t, all, h.Contacts())
}

func TestDamagedBookIsEmptyAndStartsAgain(t *testing.T) {
	h := newHome(t)
	require.NoError(t, h.NoteContacts(Sightings{Met: numbered(0, 3)}))
	stored, err := os.ReadFile(h.book().path)
	require.NoError(t, err)
	for size := range stored {
		require.NoError(t, os.WriteFile(h.book().path, stored[:size], 0o600))
		require.Empty(t, h.Contacts())
	}
	require.NoError(t, h.NoteContacts(Sightings{Met: numbered(5, 6)}))
	assert.Equal(t, numbered(5, 6), h.Contacts())
}

func TestBookOfAnotherVersionIsEmpty(t *testing.T) {
	encoded := encodeBook(numbered(0, 3))
	encoded[0]++
	assert.Empty(t, decodeBook(encoded))
}

func FuzzDecodeBook(f *testing.F) {
	f.Add(encodeBook(numbered(0, 3)))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		book := decodeBook(encoded)
		require.Equal(t, book, decodeBook(encodeBook(book)))
	})
}

// BenchmarkCommandWithAFullBook is what the book adds to a one-off command.
func BenchmarkCommandWithAFullBook(b *testing.B) {
	h := At(b.TempDir())
	require.NoError(b, h.NoteContacts(Sightings{Met: numbered(0, MaxContacts)}))
	for b.Loop() {
		require.NoError(b, h.NoteContacts(Sightings{Met: h.Contacts()[MaxContacts-1:]}))
	}
}
