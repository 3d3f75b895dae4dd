package home

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"kairan/board"
)

// newHome returns a home whose directory does not exist yet.
func newHome(t *testing.T) Home { return At(filepath.Join(t.TempDir(), "home")) }

// joinedHome returns a home with keys and a membership that certifies them.
func joinedHome(t *testing.T) (Home, Membership) {
	h, owner := newHome(t), board.NewKey()
	author, err := h.EnsureKey(AuthorKey)
	require.NoError(t, err)
	peer, err := h.EnsureKey(PeerKey)
	require.NoError(t, err)
	authority := board.Authority{Network: owner.Network(), Key: peer, Warrant: board.Appoint(owner, peer.Peer())}
	membership := Membership{
		Name:        "町内会",
		Network:     owner.Network(),
		Certificate: authority.Certify(board.Certificate{Author: author.Author(), Peer: peer.Peer()}).Seal,
		Managers:    []board.Contact{{Peer: peer.Peer(), Addresses: []board.Address{"/ip4/127.0.0.1/tcp/4001"}}},
		Mandate:     board.FirstMandate(owner, 0, 1, authority.Key.Peer()),
	}
	require.NoError(t, h.SaveMembership(membership))
	return h, membership
}

func content(t *testing.T, h Home, name string) string {
	text, err := os.ReadFile(h.path(name))
	require.NoError(t, err)
	return string(text)
}

func overwrite(t *testing.T, h Home, name, text string) {
	require.NoError(t, h.write(name, []byte(text)))
}

// assertAbout checks that an error is of a kind, names a file and has a hint.
func assertAbout(t *testing.T, err error, kind board.Kind, path string) {
	t.Helper()
	require.ErrorIs(t, err, kind)
	assert.ErrorContains(t, err, path)
	assert.NotEmpty(t, board.Explain(err).Hint)
}

// race runs a job in several goroutines. Each opens the lock files for itself,
// as a process would.
func race(racers int, job func(racer int)) {
	var all sync.WaitGroup
	for racer := range racers {
		all.Go(func() { job(racer) })
	}
	all.Wait()
}

func TestDefaultIsAbsolute(t *testing.T) {
	assert.True(t, filepath.IsAbs(Default().Dir()))
	assert.Equal(t, "kairan", filepath.Base(Default().Dir()))
}

func TestLookingCreatesNothing(t *testing.T) {
	h := newHome(t)
	_, err := h.Membership()
	assertAbout(t, err, board.ErrNotFound, h.Dir())
	for _, command := range []string{"kairan peer --new NAME", "kairan peer --join INVITE", "kairan join INVITE"} {
		assert.Contains(t, board.Explain(err).Hint, command)
	}
	_, err = h.Key(OwnerKey)
	assertAbout(t, err, board.ErrNotFound, h.path("owner.key"))
	options, err := h.Options()
	require.NoError(t, err)
	assert.Zero(t, options)
	assertNotRunning(t, h)
	assert.Nil(t, h.Cache().Load("overview"))

	assert.NoDirExists(t, h.Dir())
}

func TestFilesLoadAgainHoweverAnEditorSavedThem(t *testing.T) {
	crlf := func(text string) (string, error) { return strings.ReplaceAll(text+"\n", "\n", "\r\n"), nil }
	for name, resave := range map[string]func(string) (string, error){
		"unchanged": func(text string) (string, error) { return text, nil },
		"CRLF":      crlf,
		"BOM":       unicode.UTF8BOM.NewEncoder().String,
		"UTF-16":    unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String,
	} {
		t.Run(name, func(t *testing.T) {
			h, membership := joinedHome(t)
			options := Options{
				Listen:   []board.Address{"/ip4/127.0.0.1/tcp/1"},
				Announce: []board.Address{"/dns/example.org/tcp/2"},
				HTTP:     "127.0.0.1:3",
				NoServe:  true,
			}
			require.NoError(t, h.SaveOptions(options))
			token, err := h.Token()
			require.NoError(t, err)
			for _, file := range []string{"author.key", "network.json", "options.json", "api.token"} {
				text, err := resave(content(t, h, file))
				require.NoError(t, err)
				overwrite(t, h, file, text)
			}

			loadedMembership, err := h.Membership()
			require.NoError(t, err)
			assert.Equal(t, membership, loadedMembership)
			_, err = h.Identity(loadedMembership)
			assert.NoError(t, err)
			loadedOptions, err := h.Options()
			require.NoError(t, err)
			assert.Equal(t, options, loadedOptions)
			loadedToken, err := h.Token()
			require.NoError(t, err)
			assert.Equal(t, token, loadedToken)
		})
	}
}

func TestBadDocumentsAreRefused(t *testing.T) {
	for text, kind := range map[string]board.Kind{
		``:                                  board.ErrDamaged,
		`null`:                              board.ErrDamaged,
		`{}`:                                board.ErrDamaged,
		`{"version": 1`:                     board.ErrDamaged,
		`{"version": 1} {}`:                 board.ErrDamaged,
		`{"version": 1, "lisen": []}`:       board.ErrDamaged,
		`{"version": 1, "network": "abcd"}`: board.ErrDamaged,
		`{"version": 2, "listen": 7}`:       board.ErrVersion,
	} {
		h := newHome(t)
		overwrite(t, h, "network.json", text)
		overwrite(t, h, "options.json", text)
		_, err := h.Membership()
		assertAbout(t, err, kind, h.path("network.json"))
		_, err = h.Options()
		assertAbout(t, err, kind, h.path("options.json"))
	}
}
