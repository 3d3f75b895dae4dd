package board

import (
	"encoding/hex"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"kairan/board/boardpb"
)

// A ThreadID is the hash of a thread's author, title and nonce.
type ThreadID Hash

func (t ThreadID) String() string { return hex.EncodeToString(t[:]) }

// A Thread is what never changes about a thread.
type Thread struct {
	Author AuthorID
	Title  string
	Nonce  Nonce
}

// ID hashes the thread, so creating it twice makes one thread.
func (t Thread) ID() ThreadID {
	return ThreadID(NewDigest("thread").Hash(t.Author).Bytes([]byte(t.Title)).Bytes(t.Nonce[:]).Sum())
}

// Proto returns the thread's protobuf form.
func (t Thread) Proto() *boardpb.Thread {
	return &boardpb.Thread{Author: t.Author[:], Title: t.Title, Nonce: t.Nonce[:]}
}

// ThreadFrom is the inverse of [Thread.Proto].
func ThreadFrom(record *boardpb.Thread) Thread {
	return Thread{Author: From[AuthorID](record.GetAuthor()), Title: record.GetTitle(), Nonce: From[Nonce](record.GetNonce())}
}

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

// A ThreadKey tells a board's threads apart. It is the time of creation in
// Unix seconds, raised until it is free.
type ThreadKey int64

var keyPattern = regexp.MustCompile(`^[1-9][0-9]{8,9}$`)

// ParseThreadKey reads a key: ten digits, or nine in old logs.
func ParseThreadKey(text string) (ThreadKey, error) {
	if !keyPattern.MatchString(text) {
		return 0, Errorf(ErrInvalid, "%.40q is not a thread key, which has nine or ten digits", text)
	}
	key, err := strconv.ParseInt(text, 10, 64)
	return ThreadKey(key), err
}

// An Alias is the name that people use for a thread: BOARD/KEY.
type Alias struct {
	Board Name
	Key   ThreadKey
}

func (a Alias) String() string { return fmt.Sprintf("%s/%d", a.Board, a.Key) }

// ParseAlias reads BOARD/KEY.
func ParseAlias(text string) (Alias, error) {
	name, digits, _ := strings.Cut(text, "/")
	if err := Name(name).Check(); err != nil {
		return Alias{}, err
	}
	key, err := ParseThreadKey(digits)
	return Alias{Board: Name(name), Key: key}, err
}

// MarshalText writes BOARD/KEY.
func (a Alias) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText reads BOARD/KEY.
func (a *Alias) UnmarshalText(text []byte) (err error) {
	*a, err = ParseAlias(string(text))
	return err
}
