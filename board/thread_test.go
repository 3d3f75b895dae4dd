package board

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestThreadIDCoversEverything(t *testing.T) {
	assert.Equal(t, thread.ID(), ThreadFrom(thread.Proto()).ID())
	for part, changed := range map[string]Thread{
		"author": {other.Author(), thread.Title, thread.Nonce},
		"title":  {thread.Author, "another", thread.Nonce},
		"nonce":  {thread.Author, thread.Title, Nonce{9}},
	} {
		assert.NotEqual(t, thread.ID(), changed.ID(), part)
	}
}

func TestBoardNames(t *testing.T) {
	for _, good := range []Name{General, "a", "2ch", "news_plus-1", Name(strings.Repeat("a", 32))} {
		assert.NoError(t, good.Check())
	}
	for _, bad := range []Name{"", "General", "-flag", "_a", "..", "a/b", "a b", "a\n", "庭", Name(strings.Repeat("a", 33))} {
		assertRefused(t, bad.Check(), "cannot be a board's name")
	}
}

func TestBoardNeedsANameButNoTitle(t *testing.T) {
	assert.NoError(t, Board{Name: General}.Check())
	assertRefused(t, Board{Title: "庭"}.Check(), "cannot be a board's name")
	assertRefused(t, Board{Name: General, Title: "two\nlines"}.Check(), "line break")
}

func TestFindNamesTheOtherBoards(t *testing.T) {
	boards := []Board{{Name: General}, {Name: "garden", Title: "庭"}}
	found, err := Find(boards, "garden")
	require.NoError(t, err)
	assert.Equal(t, boards[1], found)

	_, err = Find(boards, "gardn")
	require.ErrorIs(t, err, ErrNotFound)
	assert.Equal(t, "the boards are general, garden", Explain(err).Hint)
	_, err = Find(slices.Repeat(boards, 50), "gardn")
	assert.Regexp(t, `^the boards are (\w+, ){10}and more`, Explain(err).Hint)
}

func TestBoardSurvivesProtobuf(t *testing.T) {
	garden := Board{Name: "garden", Title: "庭"}
	assert.Equal(t, garden, DecodeBoard(garden.Proto()))
}

func TestParseAlias(t *testing.T) {
	for text, want := range map[string]Alias{
		"general/1700000000": {General, 1_700_000_000},
		"old/999999999":      {"old", 999_999_999},
		"far/9999999999":     {"far", 9_999_999_999},
	} {
		alias, err := ParseAlias(text)
		assert.NoError(t, err)
		assert.Equal(t, want, alias)
	}
	for _, text := range []string{
		"", "general", "general/", "/1700000000", "General/1700000000", "general/17", "general/0700000000",
		"general/17000000000", "general/-700000000", "general/1700000000/", "general/1700000000\n",
	} {
		_, err := ParseAlias(text)
		assert.ErrorIs(t, err, ErrInvalid, text)
	}
	_, err := ParseAlias("Tea")
	assert.EqualError(t, err, `"Tea" is not a thread's BOARD/KEY`)
}

func TestAliasIsAStringInJSON(t *testing.T) {
	var alias Alias
	require.NoError(t, json.Unmarshal([]byte(`"general/1700000000"`), &alias))
	encoded, err := json.Marshal(alias)
	require.NoError(t, err)
	assert.Equal(t, `"general/1700000000"`, string(encoded))
	assert.ErrorIs(t, json.Unmarshal([]byte(`"general"`), &alias), ErrInvalid)
}

func FuzzParseAlias(f *testing.F) {
	f.Add("general/1700000000")
	f.Add("../999999999")
	f.Fuzz(func(t *testing.T, text string) {
		alias, err := ParseAlias(text)
		if err != nil {
			require.ErrorIs(t, err, ErrInvalid)
			return
		}
		require.Equal(t, text, alias.String(), "an alias has one spelling")
		require.NoError(t, alias.Board.Check())
	})
}

func TestQuery(t *testing.T) {
	const key, title = 1_700_000_000, "Go言語のスレ Ｐａｒｔ２"
	for text, want := range map[string]struct{ finds, names bool }{
		"":                 {true, false},
		"言":                {true, false},
		"GO言語":             {true, false},
		"ｽﾚ":               {true, false},
		"part2":            {true, false},
		title:              {true, true},
		"　go言語のｽﾚ PART2  ": {true, true},
		"1700000000":       {true, true},
		"１７００００００００":       {true, true},
		"1700000001":       {false, false},
		"17000":            {false, false},
		"part3":            {false, false},
		".*":               {false, false},
	} {
		query := NewQuery(text)
		assert.Equal(t, want.finds, query.Finds(key, title), "%q finds", text)
		assert.Equal(t, want.names, query.Names(key, title), "%q names", text)
	}
}
