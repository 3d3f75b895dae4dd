package script

import (
	"regexp"
	"strings"

	"github.com/kballard/go-shellquote"

	"kairan/board"
)

// shellquote knows neither comments nor lines, so these patterns find the words
// and it unquotes each.
var (
	// A full-width space may indent a line. Elsewhere it is text, as in a shell.
	indentPattern = regexp.MustCompile(`^[\t\p{Zs}]*`)
	gapPattern    = regexp.MustCompile(`^(?:[ \t]|\\\n)*(?:#.*)?`)
	wordPattern   = regexp.MustCompile(`^(?s:[^ \t\n'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+`)
	// In a shell, "don't" on one line and "won't" on another would swallow all
	// that lies between them.
	apostrophePattern = regexp.MustCompile(`^[^'"\\]*[\pL\pN]'[^']*\n`)
)

// A word is one verb, argument or flag.
type word struct {
	raw, text string // with and without its quoting
	at, line  int
}

// A scanner splits a script into lines of words.
type scanner struct {
	text     string
	at, line int
}

func (s *scanner) done() bool { return s.at == len(s.text) }

func (s *scanner) take(pattern *regexp.Regexp) string {
	taken := pattern.FindString(s.text[s.at:])
	s.at, s.line = s.at+len(taken), s.line+strings.Count(taken, "\n")
	return taken
}

// next returns the words of a line, which goes on for as long as a quote is open.
func (s *scanner) next() (words []word, _ error) {
	s.take(indentPattern)
	for s.take(gapPattern); !s.done(); s.take(gapPattern) {
		if s.text[s.at] == '\n' {
			s.at, s.line = s.at+1, s.line+1
			break
		}
		w := word{at: s.at, line: s.line}
		if w.raw = s.take(wordPattern); w.raw == "" {
			return nil, board.AtLine(w.line, errUnfinished(s.text[s.at]))
		} else if apostrophePattern.MatchString(w.raw) {
			return nil, board.AtLine(w.line, errUnfinished('\''))
		}
		unquoted, err := shellquote.Split(w.raw)
		if err != nil {
			return nil, board.AtLine(w.line, err)
		}
		w.text = strings.Join(unquoted, "")
		words = append(words, w)
	}
	return words, nil
}

func errUnfinished(opening byte) error {
	switch opening {
	case '\\':
		return board.Errorf(board.ErrInvalid, "the script ends in a backslash").WithHint(`put text with a \ in single quotes`)
	case '\'':
		return board.Errorf(board.ErrInvalid, "a ' opens a quote that is not closed").WithHint(`close it, or put text with an apostrophe in double quotes: "it's"`)
	default:
		return board.Errorf(board.ErrInvalid, `a " opens a quote that is not closed`).WithHint(`close it; within it, write " as \" and \ as \\`)
	}
}
