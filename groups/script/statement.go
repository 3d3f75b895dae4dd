package script

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"kairan/board"
)

// A form is how a statement is written.
type form struct {
	name      string
	verb      board.Verb
	arguments []string
}

var forms = []form{
	{"expect", board.Expect, []string{"THREAD", "N"}},
	{"new", board.Start, []string{"BOARD", "TITLE", "TEXT"}},
	{"post", board.Reply, []string{"THREAD", "TEXT"}},
	{"close", board.Close, []string{"THREAD"}},
	{"begin", board.Begin, nil},
	{"end", board.End, nil},
	{"abort", board.Abort, nil},
}

func (f form) String() string { return strings.Join(append([]string{f.name}, f.arguments...), " ") }

func formOf(name string) (form, error) {
	var names []string
	for _, f := range forms {
		if f.name == name {
			return f, nil
		}
		names = append(names, f.name)
	}
	unknown := board.Errorf(board.ErrInvalid, "there is no statement %.40q", name)
	if oddSpacePattern.MatchString(name) {
		return form{}, unknown.WithHint(hintOddSpace)
	} else if guess, ok := Closest(width.Narrow.String(name), names); ok {
		return form{}, unknown.WithHint("did you mean `%s`?", guess)
	}
	return form{}, unknown.WithHint("the statements are %s", strings.Join(names, ", "))
}

// oddSpacePattern finds what looks like a space, but is text to a shell.
var oddSpacePattern = regexp.MustCompile(`[^ \P{Zs}]`)

const hintOddSpace = "a no-break or full-width space does not separate words; type an ordinary one"

// statementOf also returns the word that names the statement's thread, if it has one.
func statementOf(words []word) (s board.Statement, thread *word, _ error) {
	f, err := formOf(words[0].text)
	if err != nil {
		return s, nil, err
	}
	s.Line, s.Verb = words[0].line, f.verb
	arguments := words[1:]
	if slices.Contains(f.arguments, "TEXT") {
		if arguments, err = takeFlags(arguments, &s.Content); err != nil {
			return s, nil, err
		}
	}
	if err := f.check(arguments); err != nil {
		return s, nil, err
	}
	for i, argument := range arguments {
		switch f.arguments[i] {
		case "THREAD":
			thread = &arguments[i]
		case "BOARD":
			s.Board = board.Name(argument.text)
		case "TITLE":
			s.Title = argument.text
		case "TEXT":
			s.Text = argument.text
		case "N":
			s.Posts, err = countOf(argument.text)
		}
	}
	return s, thread, err
}

func (f form) check(arguments []word) error {
	switch given, wanted := len(arguments), len(f.arguments); {
	case given < wanted:
		missing := board.Errorf(board.ErrInvalid, "%s is missing", f.arguments[given])
		if slices.ContainsFunc(arguments, func(w word) bool { return w.raw == w.text && oddSpacePattern.MatchString(w.raw) }) {
			return missing.WithHint(hintOddSpace)
		}
		return missing.WithHint("write `%s`; a word that starts with # needs quotes, or it is a comment", f)
	case given > wanted && wanted == 0:
		return board.Errorf(board.ErrInvalid, "`%s` takes no arguments", f).WithHint("put each statement on a line of its own")
	case given > wanted:
		return board.Errorf(board.ErrInvalid, "too many words for `%s`", f).WithHint(`quote the text, or a title of several words: "like this"`)
	default:
		return nil
	}
}

func countOf(text string) (board.Number, error) {
	posts, err := strconv.ParseUint(width.Narrow.String(text), 10, 32)
	if err != nil {
		return 0, board.Errorf(board.ErrInvalid, "%.40q is not a number of posts", text).WithHint("give the number of the thread's last post, in digits")
	}
	return board.Number(posts), nil
}

// flagPattern is held to a word as it was written, so a quoted one is never a flag.
var flagPattern = regexp.MustCompile(`^--[a-zA-Z]`)

// takeFlags returns the words that are not flags.
func takeFlags(words []word, content *board.Content) (arguments []word, _ error) {
	for i := 0; i < len(words); i++ {
		switch flag, value, assigns := strings.Cut(words[i].text, "="); {
		case words[i].raw == "--":
			return append(arguments, words[i+1:]...), nil
		case !flagPattern.MatchString(words[i].raw):
			arguments = append(arguments, words[i])
		case flag == "--sage" && !assigns:
			content.Sage = true
		case flag == "--name" && assigns:
			content.Name = value
		case flag == "--name" && i+1 < len(words):
			i++
			content.Name = words[i].text
		default:
			return nil, board.Errorf(board.ErrInvalid, "cannot use the flag %.40q like this", flag).
				WithHint("the flags are `--name NAME` and `--sage`; text that starts with -- needs quotes")
		}
	}
	return arguments, nil
}
