package board

import (
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// A Query finds threads by key or by a piece of the title, blind to case and
// width. The empty query finds them all.
type Query struct {
	folded string
	key    ThreadKey
}

// NewQuery prepares a query.
func NewQuery(text string) Query {
	query := Query{folded: fold(text)}
	query.key, _ = ParseThreadKey(query.folded) // 0, which no thread has, unless it is a key
	return query
}

// Finds reports whether the query fits a thread.
func (q Query) Finds(key ThreadKey, title string) bool {
	return q.folded == "" || key == q.key || strings.Contains(fold(title), q.folded)
}

// Names reports whether the query is a thread's key or its whole title.
func (q Query) Names(key ThreadKey, title string) bool {
	return key == q.key || fold(title) == q.folded
}

func fold(text string) string { return cases.Fold().String(norm.NFKC.String(strings.TrimSpace(text))) }
