package home

import (
	"bytes"
	"encoding/pem"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"kairan/board"
)

func samplePassport(t testing.TB) (Passport, string) {
	owner, manager, author := board.KeyFromSeed(board.Seed{1}), board.KeyFromSeed(board.Seed{2}), board.KeyFromSeed(board.Seed{3})
	authority := board.Authority{Network: owner.Network(), Key: manager, Warrant: board.Appoint(owner, manager.Peer())}
	contacts := []board.Contact{{Peer: manager.Peer(), Addresses: []board.Address{"/ip4/127.0.0.1/tcp/4001"}}}
	passport := Passport{Author: author, Contacts: contacts, Membership: Membership{
		Name:        "町内会",
		Network:     owner.Network(),
		Certificate: authority.Certify(board.Certificate{Author: author.Author()}).Seal,
		Managers:    contacts,
		Mandate:     board.FirstMandate(owner, 0, 1, manager.Peer()),
	}}
	text, err := passport.Text()
	require.NoError(t, err)
	return passport, string(text)
}

func TestPassportSurvivesMailAndEditors(t *testing.T) {
	want, text := samplePassport(t)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	for name, variant := range map[string]string{
		"as written": text,
		"CRLF":       "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"),
		"UTF-16":     utf16,
		"one line":   strings.ReplaceAll(text, "\n", "\u00A0"),
		"quoted":     "Here it is:\n> " + strings.ReplaceAll(text, "\n", "\n> ") + "Bye",
	} {
		got, err := ReadPassport(strings.NewReader(variant))
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

func TestBadPassportIsRefused(t *testing.T) {
	passport, text := samplePassport(t)
	passport.Author = board.NewKey()
	borrowed, err := passport.Text()
	require.NoError(t, err)
	newer, _ := pem.Decode([]byte(text))
	newer.Bytes[0]++
	for says, variant := range map[string]string{
		"not an exported identity": "",
		"cut short":                text[:len(text)/2],
		"has been changed":         strings.Replace(text, "a", "b", 1),
		"more than one":            text + text,
		"version 2":                string(pem.EncodeToMemory(newer)),
		"not the one":              string(borrowed),
	} {
		_, err := ReadPassport(strings.NewReader(variant))
		require.ErrorContains(t, err, says)
		assert.NotEmpty(t, board.Explain(err).Hint, says)
	}
}

// FuzzReadPassport also wraps its input, so as to get past the checksum.
func FuzzReadPassport(f *testing.F) {
	_, text := samplePassport(f)
	body, err := unwrapPassport([]byte(text))
	require.NoError(f, err)
	f.Add([]byte(text))
	f.Add(body)
	f.Fuzz(func(t *testing.T, input []byte) {
		for _, file := range [][]byte{input, wrapPassport(input)} {
			passport, err := ReadPassport(bytes.NewReader(file))
			if err != nil {
				require.NotEmpty(t, board.Explain(err).Hint)
				continue
			}
			certificate, err := board.OpenCertificate(passport.Membership.Network, passport.Membership.Certificate)
			require.NoError(t, err)
			require.Equal(t, passport.Author.Author(), certificate.Author)
		}
	})
}
