package script_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups/script"
)

var tea = board.Alias{Board: board.General, Key: 1767225600}

// find knows "Cocoa" as no thread, and takes any other title for tea.
func find(name string) (board.Alias, error) {
	if name == "Cocoa" {
		return board.Alias{}, board.Errorf(board.ErrNotFound, "no such thread").WithHint("look again")
	} else if alias, err := board.ParseAlias(name); err == nil {
		return alias, nil
	}
	return tea, nil
}

func read(text string) ([]board.Statement, error) {
	parsed, err := script.Parse(text)
	if err != nil {
		return nil, err
	}
	return parsed.Resolve(find)
}

const sample = `expect general/1767225600 1000      # it's "full"
new general "Tea, part 2" "Continued
from part 1."

begin                               # a sub-transaction
	post 'Green tea' "Part 2 is up." --sage --name Aki
end
begin
abort
close Tea
`

func TestParse(t *testing.T) {
	want := []board.Statement{
		{Line: 1, Verb: board.Expect, Thread: tea, Posts: 1000},
		{Line: 2, Verb: board.Start, Board: "general", Title: "Tea, part 2", Content: board.Content{Text: "Continued\nfrom part 1."}},
		{Line: 5, Verb: board.Begin},
		{Line: 6, Verb: board.Reply, Thread: tea, Content: board.Content{Text: "Part 2 is up.", Name: "Aki", Sage: true}},
		{Line: 7, Verb: board.End},
		{Line: 8, Verb: board.Begin},
		{Line: 9, Verb: board.Abort},
		{Line: 10, Verb: board.Close, Thread: tea},
	}
	for name, text := range map[string]string{
		"clean":             sample,
		"CRLF":              strings.ReplaceAll(sample, "\n", "\r\n"),
		"CR":                strings.ReplaceAll(sample, "\n", "\r"),
		"BOM":               "\ufeff" + sample,
		"no final newline":  strings.TrimSuffix(sample, "\n"),
		"full-width indent": strings.ReplaceAll(sample, "\t", "\u3000"),
		"full-width digits": strings.ReplaceAll(sample, " 1000", " １０００"),
	} {
		statements, err := read(text)
		require.NoError(t, err, name)
		assert.Equal(t, want, statements, name)
	}
}

func TestWordsAreAShellsWithNothingExpanded(t *testing.T) {
	for written, want := range map[string]string{
		`C#`:                `C#`,
		`"#1 fan" # no`:     `#1 fan`,
		`\#1`:               `#1`,
		`"$HOME $(id) *"`:   `$HOME $(id) *`,
		`>>1;a|b&~`:         `>>1;a|b&~`,
		`お茶　どうぞ`:            `お茶　どうぞ`,
		`'\(^o^)/ \\ \'`:    `\(^o^)/ \\ \`,
		`"\(^o^)/ \\ \""`:   `\(^o^)/ \ "`,
		`'it'\''s'" so"`:    `it's so`,
		"'it'\\''s\nso'":    "it's\nso",
		"'a\n# b\n\nend'":   "a\n# b\n\nend",
		"\\\n  a\\\nb":      "ab",
		"a # ends in \\":    "a",
		`"--sage"`:          `--sage`,
		`-- --sage`:         `--sage`,
		`--name=--sage -_-`: `-_-`,
		`--name '' -----`:   `-----`,
	} {
		statements, err := read("post Tea " + written + "\nclose Tea")
		require.NoError(t, err, written)
		require.Len(t, statements, 2, written)
		assert.Equal(t, want, statements[0].Text)
		assert.Equal(t, 2+strings.Count(written, "\n"), statements[1].Line, written)
	}
}

func TestErrorsHaveALineACauseAndAHint(t *testing.T) {
	for _, test := range []struct{ text, message, hint string }{
		{"pots Tea a", `line 2: there is no statement "pots"`, "did you mean `post`?"},
		{"POST Tea a", `line 2: there is no statement "POST"`, "did you mean `post`?"},
		{"commit", `line 2: there is no statement "commit"`, "the statements are expect, new, post,"},
		{"post　Tea　a", "line 2: there is no statement", "full-width space"},
		{"post Tea　a", "line 2: TEXT is missing", "full-width space"},
		{"close\u00a0Tea", "line 2: there is no statement", "no-break"},
		{"post Tea #1", "line 2: TEXT is missing", "write `post THREAD TEXT`; a word that starts with # needs quotes"},
		{"post Tea two words", "line 2: too many words for `post THREAD TEXT`", "quote the text"},
		{"post Tea “two words”", "line 2: too many words", "quote the text"},
		{"begin post Tea a", "line 2: `begin` takes no arguments", "a line of its own"},
		{"expect Tea -1", `line 2: "-1" is not a number of posts`, "in digits"},
		{"expect Tea 4294967296", "is not a number of posts", "in digits"},
		{"post Tea a --nick=Aki#secret", `line 2: cannot use the flag "--nick" like this`, "`--name NAME`"},
		{"post Tea a --name", "line 2: cannot use the flag", "`--name NAME`"},
		{"post Tea 'a\nb' \"c\nd", `line 3: a " opens a quote that is not closed`, "close it"},
		{"post Tea it's", "line 2: a ' opens a quote that is not closed", "double quotes"},
		{"post Tea don't\npost Tea won't", "line 2: a ' opens a quote that is not closed", "double quotes"},
		{`post Tea a\`, "line 2: the script ends in a backslash", "single quotes"},
		{"\npost Tea \x82\xa8", "line 3: the script is not valid UTF-8", "iconv"},
		{"post Tea ''", "line 2: the text is empty", "write something"},
		{"close Tea\nclose Cocoa", "line 3: no such thread", "look again"},
		{"begin\nabort\nend", "line 4: there is no block to end here", "ends at its first `end` or `abort`"},
		{"abort", "line 2: the script aborts itself", "whole script"},
		{"close Tea\nabort\nabort", "line 3: the script aborts itself", "whole script"},
		{"abort\nclose Cocoa", "line 3: no such thread", "look again"},
		{strings.Repeat("close Tea\n", 2*board.MaxStatements), "line 1002: the script has more than 1000 statements", "divide it"},
		{strings.Repeat("#", script.MaxBytes), "line 2: the script is too long", "divide it"},
	} {
		_, err := read("# a comment\n" + test.text)
		require.ErrorContains(t, err, test.message)
		assert.Contains(t, board.Explain(err).Hint, test.hint, test.message)
	}
}

func TestEachNameIsLookedUpOnceAndPinned(t *testing.T) {
	parsed, err := script.Parse("post Tea Tea # Tea\nclose 'Tea'\nclose \"Green tea\"")
	require.NoError(t, err)
	var asked []string
	_, err = parsed.Resolve(func(name string) (board.Alias, error) {
		asked = append(asked, name)
		return find(name)
	})
	require.NoError(t, err)
	assert.Equal(t, []string{"Tea", "Green tea"}, asked)
	pinned, changed := parsed.Pinned()
	assert.True(t, changed)
	assert.Equal(t, fmt.Sprintf("post %s Tea # Tea\nclose %[1]s\nclose %[1]s", tea), pinned)
}

// FuzzParse holds that a script is refused with a line and a hint, or else means
// the same when it is pinned.
func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add("post T\\\nea 'a\r\nb' --name=\"x\\\"\"\r\n\u3000abort")
	f.Add("post Tea 'a\r\r\nb'\r\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := script.Parse(text)
		var statements []board.Statement
		if err == nil {
			statements, err = parsed.Resolve(find)
		}
		if err != nil {
			assert.Regexp(t, `^line [1-9]\d*: |^the script has no statements$`, err.Error())
			assert.NotEmpty(t, board.Explain(err).Hint)
			return
		}
		pinned, _ := parsed.Pinned()
		again, err := read(pinned)
		require.NoError(t, err)
		assert.Equal(t, statements, again)
	})
}

// FuzzQuoting holds that any post survives being quoted for a shell.
func FuzzQuoting(f *testing.F) {
	f.Add("it's\n# \"$1\" \\(^o^)/\u3000")
	f.Fuzz(func(t *testing.T, text string) {
		if board.CheckText(" "+text) != nil || strings.Contains(text, "\r") {
			return
		}
		statements, err := read("post Tea -- " + shellquote.Join(" "+text))
		require.NoError(t, err)
		assert.Equal(t, " "+text, statements[0].Text)
	})
}
