package board

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"kairan/board/words"
)

// A Query finds threads by key or by a piece of the title, blind to case and
// width. The empty query finds them all.
type Query struct {
	folded words.Folded
	key    ThreadKey
}

// NewQuery prepares a query.
func NewQuery(text string) Query {
	query := Query{folded: fold(text)}
	query.key, _ = ParseThreadKey(string(query.folded)) // 0, which no thread has, unless it is a key
	return query
}

// Finds reports whether the query fits a thread.
func (q Query) Finds(key ThreadKey, title string) bool {
	return len(q.folded) == 0 || key == q.key || bytes.Contains(fold(title), q.folded)
}

// Names reports whether the query is a thread's key or its whole title.
func (q Query) Names(key ThreadKey, title string) bool {
	return key == q.key || bytes.Equal(fold(title), q.folded)
}

func fold(text string) words.Folded { return words.Fold(nil, []byte(strings.TrimSpace(text))) }

// Limits of a search.
const (
	MaxSearchLength = 200 // characters
	DefaultFinds    = 100
	MaxFinds        = 1000
)

// ParseSearch reads the words to search titles and posts for, and checks the most posts to be found.
func ParseSearch(typed string, limit int) (words.Query, error) {
	if limit < 1 || limit > MaxFinds {
		return words.Query{}, Errorf(ErrInvalid, "a search cannot return %d posts", limit).WithHint("give a limit from 1 to %d", MaxFinds)
	}
	if err := checkUTF8("search", typed); err != nil {
		return words.Query{}, err
	}
	if length := utf8.RuneCountInString(typed); length > MaxSearchLength {
		return words.Query{}, Errorf(ErrInvalid, "the search is too long: %d characters, and the limit is %d", length, MaxSearchLength).WithHint("use fewer words")
	}
	query := words.Parse(typed)
	if query.Count() == 0 {
		return query, Errorf(ErrInvalid, "there is nothing to search for").WithHint("give one or more words")
	}
	return query, nil
}
