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
	name, digits, found := strings.Cut(text, "/")
	if !found {
		return Alias{}, Errorf(ErrInvalid, "%.40q is not a thread's BOARD/KEY", text).WithHint("write it like general/1700000000")
	}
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
