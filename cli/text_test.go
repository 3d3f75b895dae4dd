package cli

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
)

func TestReadText(t *testing.T) {
	for saved, want := range map[string]string{
		"a\nb\n":                    "a\nb",
		"\ufeffa\r\nb\r\n":          "a\nb",
		"\xff\xfea\x00\r\x00\n\x00": "a",
		"  a \n\n":                  "  a \n",
		"\ufeff\xff":                "\xff", // left for the check to refuse
	} {
		text, err := readText(strings.NewReader(saved))
		require.NoError(t, err)
		assert.Equal(t, want, text)
	}
}

func TestReadTextNeverCutsAPostToFit(t *testing.T) {
	read := func(lines int) string {
		text, err := readText(strings.NewReader("x" + strings.Repeat("\r\n", lines)))
		require.NoError(t, err)
		return text
	}
	assert.Len(t, read(board.MaxTextBytes), board.MaxTextBytes)
	assert.Greater(t, len(read(board.MaxTextBytes+1)), board.MaxTextBytes)
	assert.Greater(t, len(read(10*board.MaxTextBytes)), board.MaxTextBytes)
	assert.Less(t, len(read(10*board.MaxTextBytes)), 2*board.MaxTextBytes)
}

func FuzzVisible(f *testing.F) {
	f.Add("\x1b[2J\u009b\x9b\x7f\u202e\u2066\u2028\r\n\t猫👩‍👩‍👧")
	f.Fuzz(func(t *testing.T, text string) {
		const raw = `[\x00-\x08\x0a-\x1f\x7f-\x9f\x{2028}-\x{202e}\x{2066}-\x{2069}]`
		for _, shown := range append(visibleLines(text), visible(text)) {
			assert.NotRegexp(t, raw, shown)
			assert.True(t, utf8.ValidString(shown))
		}
		if !utf8.ValidString(text) {
			return
		}
		encoded, err := json.Marshal(text)
		require.NoError(t, err)
		shown, decoded := visibleJSON(encoded), ""
		assert.NotRegexp(t, raw, shown)
		require.NoError(t, json.Unmarshal([]byte(shown), &decoded))
		assert.Equal(t, text, decoded)
	})
}
