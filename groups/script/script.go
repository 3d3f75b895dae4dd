// Package script reads the text of a transaction: one statement a line, split
// into words as a shell would, but with nothing expanded.
package script

import (
	"cmp"
	"regexp"
	"strings"
	"unicode/utf8"

	"kairan/board"
)

// MaxBytes is the longest script. It leaves room for the most text that a
// transaction may carry, however that is quoted.
const MaxBytes = 4 * board.MaxScriptBytes

// ErrTooLong refuses a script of more than [MaxBytes].
var ErrTooLong = board.Errorf(board.ErrInvalid, "the script is too long: the limit is %d bytes", MaxBytes).WithHint("divide it into several")

var lineEndPattern = regexp.MustCompile(`\r\n?`)

// A Script is statements whose threads have yet to be looked up.
type Script struct {
	text       string
	statements []board.Statement
	mentions   []mention
	abort      int // the line of the first abort outside any block, or 0
}

// A mention is a word that names a statement's thread.
type mention struct {
	word
	statement int
}

// Parse reads a script, and checks all that can be checked without the network.
func Parse(text string) (*Script, error) {
	if len(text) > MaxBytes {
		return nil, board.AtLine(1+strings.Count(text[:MaxBytes], "\n"), ErrTooLong)
	}
	s := &Script{text: lineEndPattern.ReplaceAllString(strings.TrimLeft(text, "\ufeff"), "\n")}
	if err := checkEncoding(s.text); err != nil {
		return nil, err
	}
	depth := 0
	for lines := (scanner{text: s.text, line: 1}); !lines.done() && len(s.statements) <= board.MaxStatements; {
		words, err := lines.next()
		if err != nil {
			return nil, err
		} else if len(words) == 0 {
			continue
		}
		statement, thread, err := statementOf(words)
		switch {
		case err != nil:
			return nil, board.AtLine(words[0].line, err)
		case statement.Verb == board.Abort && depth == 0:
			s.abort = cmp.Or(s.abort, statement.Line)
			continue
		case statement.Verb == board.Begin:
			depth++
		case statement.Verb == board.End, statement.Verb == board.Abort:
			depth--
		case thread != nil:
			s.mentions = append(s.mentions, mention{*thread, len(s.statements)})
		}
		s.statements = append(s.statements, statement)
	}
	if len(s.statements) == 0 && s.abort != 0 {
		return s, nil
	}
	return s, board.CheckScript(s.statements)
}

func checkEncoding(text string) error {
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) {
			return board.AtLine(i+1, board.Errorf(board.ErrInvalid, "the script is not valid UTF-8").
				WithHint("convert it first, for example with `iconv -f CP932 -t UTF-8`"))
		}
	}
	return nil
}

// Resolve looks up each distinct name once, and returns the statements to run.
// A script that aborts as a whole would change nothing, so it fails here.
func (s *Script) Resolve(find func(name string) (board.Alias, error)) ([]board.Statement, error) {
	found := map[string]board.Alias{}
	for _, m := range s.mentions {
		if _, known := found[m.text]; !known {
			thread, err := find(m.text)
			if err != nil {
				return nil, board.AtLine(s.statements[m.statement].Line, err)
			}
			found[m.text] = thread
		}
		s.statements[m.statement].Thread = found[m.text]
	}
	if s.abort != 0 {
		return nil, board.AtLine(s.abort, board.Errorf(board.ErrAborted, "the script aborts itself").
			WithHint("`abort` undoes the whole script unless a `begin` has opened a block"))
	}
	return s.statements, board.CheckScript(s.statements)
}

// Pinned returns a resolved script's text with every thread written as
// BOARD/KEY, and whether that has changed it. A title may come to mean another
// thread, even by the script's own doing, so this is the text to retry with.
func (s *Script) Pinned() (_ string, changed bool) {
	var pinned strings.Builder
	copied := 0
	for _, m := range s.mentions {
		if thread := s.statements[m.statement].Thread.String(); thread != m.text {
			pinned.WriteString(s.text[copied:m.at] + thread + strings.Repeat("\\\n", strings.Count(m.raw, "\n")))
			copied = m.at + len(m.raw)
		}
	}
	return pinned.String() + s.text[copied:], copied > 0
}
