package board

import (
	"regexp"
	"strings"

	"kairan/board/boardpb"
)

// A Name is a board's short name, as it stands in aliases and URLs.
type Name string

// General is the board that every new network has.
const General Name = "general"

var namePattern = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,31}$`)

// Check refuses a name that would not be safe in a URL or a file name.
func (n Name) Check() error {
	if namePattern.MatchString(string(n)) {
		return nil
	}
	return Errorf(ErrInvalid, "%.40q cannot be a board's name", n).
		WithHint("use 1 to 32 of a-z, 0-9, - and _, starting with a letter or digit")
}

// A Board holds threads.
type Board struct {
	Name  Name
	Title string
}

// Check refuses a board with a bad name or title. The title may be left out.
func (b Board) Check() error {
	if err := b.Name.Check(); err != nil {
		return err
	}
	return checkLine("title", b.Title, MaxTitleLength)
}

// Find returns the board of that name, or an error that names the others.
func Find(boards []Board, name Name) (Board, error) {
	const shown = 10
	var names []string
	for _, board := range boards {
		if board.Name == name {
			return board, nil
		}
		names = append(names, string(board.Name))
	}
	if len(names) > shown {
		names = append(names[:shown], "and more, which `kairan boards` shows")
	}
	return Board{}, Errorf(ErrNotFound, "there is no board %.40q", name).WithHint("the boards are %s", strings.Join(names, ", "))
}

// Proto returns the board's protobuf form.
func (b Board) Proto() *boardpb.Board { return &boardpb.Board{Name: string(b.Name), Title: b.Title} }

// DecodeBoard is the inverse of [Board.Proto].
func DecodeBoard(record *boardpb.Board) Board {
	return Board{Name: Name(record.GetName()), Title: record.GetTitle()}
}
