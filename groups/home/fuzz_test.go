package home

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"kairan/board"
)

// FuzzFiles puts anything in each file that a person may edit. It must be read,
// or refused with a next step, and stay as it is.
func FuzzFiles(f *testing.F) {
	passport, _ := samplePassport(f)
	h := At(f.TempDir())
	require.NoError(f, h.SaveMembership(passport.Membership))
	require.NoError(f, h.PutKey(AuthorKey, passport.Author))
	require.NoError(f, h.SaveOptions(Options{Listen: []board.Address{"/ip4/127.0.0.1/tcp/1"}, Quota: 1}))
	require.NoError(f, h.UpdateOutbox(func([]OutboxEntry) ([]OutboxEntry, error) {
		return []OutboxEntry{{ID: "1", Keys: [][]byte{{1}}, Fate: Waiting, Receipt: Receipt{Thread: board.Alias{Board: board.General, Key: 1_000_000_000}}}}, nil
	}))
	_, err := h.Token()
	require.NoError(f, err)
	readers := map[string]func() error{
		membershipFile:           func() error { _, err := h.Membership(); return err },
		AuthorKey.file():         func() error { _, err := h.Key(AuthorKey); return err },
		optionsDocument{}.file(): func() error { _, err := h.Options(); return err },
		tokenFile:                func() error { _, err := h.Token(); return err },
		outboxFile: func() error {
			return h.UpdateOutbox(func(entries []OutboxEntry) ([]OutboxEntry, error) {
				for _, entry := range entries {
					if entry.Fate != Refused {
						_ = entry.Keys[0] // which it is sent under
					}
				}
				return entries, nil
			})
		},
	}
	for name := range readers {
		sound, err := os.ReadFile(h.path(name))
		require.NoError(f, err)
		f.Add(sound)
	}
	f.Add([]byte(`{"version": 1, "entries": [{"fate": "waiting"}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		for name, read := range readers {
			require.NoError(t, os.Remove(h.path(name))) // emptying it would wait for the disk
			overwrite(t, h, name, string(text))
			if err := read(); err != nil {
				require.NotEmpty(t, board.Explain(err).Hint, "%s: %v", name, err)
			}
			require.Equal(t, string(text), content(t, h, name))
		}
	})
}
