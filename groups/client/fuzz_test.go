package client

import (
	"testing"

	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups/record"
)

// FuzzCacheEntries reads anything as each kind of entry in a home's cache.
func FuzzCacheEntries(f *testing.F) {
	key := board.KeyFromSeed(board.Seed{1})
	authority := board.Authority{Network: key.Network(), Key: key, Warrant: board.Appoint(key, key.Peer())}
	alias := board.Alias{Board: board.General, Key: 1_000_000_000}
	known := newView(authority.Place(board.Placement{Thread: board.Thread{Title: "Tea"}, Alias: alias}))
	f.Add(known.encode())
	f.Add(board.Encode(withTitles(nil, map[board.Alias]view{alias: known})))
	f.Add(board.Encode(&record.KnownGroup{Roster: authority.SealRoster(board.Roster{Members: []board.Member{{}}}).Seal}))
	f.Add(board.Encode(&record.KnownNetwork{Mandate: board.FirstMandate(key, 0, 1, key.Peer()).Seal, Charter: authority.SealCharter(board.Charter{}).Seal}))
	f.Fuzz(func(t *testing.T, entry []byte) {
		if thread, ok := decodeView(entry); ok {
			again, ok := decodeView(thread.encode())
			require.True(t, ok)
			require.Equal(t, thread, again)
		}
		if roster, _, ok := decodeGroup(entry); ok {
			require.Contains(t, roster.Full(), roster.Main())
		}
		if outline, _ := (&memory{id: key.Network()}).decodeOutline(entry); outline.mandate.Seal != nil {
			require.True(t, outline.mandate.HasOnly(key.Peer()))
		}
		for _, row := range withTitles(entry, nil).GetRows() {
			if listed, err := listedFrom(row); err == nil {
				require.NoError(t, listed.Thread.Board.Check())
			}
		}
	})
}
