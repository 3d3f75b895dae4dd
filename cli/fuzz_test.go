package cli

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"kairan/board"
)

// FuzzReadText wants a text to be the same post however Windows has saved it.
func FuzzReadText(f *testing.F) {
	f.Add("お茶\n\n ∧＿∧\n")
	f.Add("\xff\xfe\x00\xd8")
	f.Fuzz(func(t *testing.T, text string) {
		plain, err := readText(strings.NewReader(text))
		if !utf8.ValidString(text) || len(text) > board.MaxTextBytes || strings.ContainsAny(text, "\r\uFEFF") {
			return
		}
		require.NoError(t, err)
		saved, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		require.NoError(t, err)
		fromWindows, err := readText(strings.NewReader(saved))
		require.NoError(t, err)
		require.Equal(t, plain, fromWindows)
	})
}
