package home

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"os"

	"kairan/board"
)

// A KeyName says which of a home's keys is meant.
type KeyName string

// The keys of a home.
const (
	OwnerKey  KeyName = "owner"
	PeerKey   KeyName = "peer"
	AuthorKey KeyName = "author"
)

func (n KeyName) file() string { return string(n) + ".key" }

// Key reads a key. It fails with [board.ErrNotFound] if there is none.
func (h Home) Key(name KeyName) (board.Key, error) {
	text, err := h.readSecret(name.file())
	if missing(err) {
		return board.Key{}, board.Errorf(board.ErrNotFound, "there is no %s key at %s", name, h.path(name.file())).
			WithHint("put the key back, or name the home that has it with --home DIR")
	} else if err != nil {
		return board.Key{}, err
	}
	key, ok := decodeKey(text)
	if !ok {
		return board.Key{}, h.damaged(name.file(), "it is not an Ed25519 private key in PEM form")
	}
	return key, nil
}

// ReadKey reads a key that is kept outside any home. The file may be a pipe.
func ReadKey(path string) (board.Key, error) {
	const (
		hint     = "name a copy of the owner.key that `kairan peer --new` made"
		maxBytes = 64 << 10
	)
	file, err := os.Open(path)
	if err != nil {
		return board.Key{}, board.Errorf(board.ErrNotFound, "cannot read the key: %v", err).WithHint(hint)
	}
	defer file.Close()
	text, err := readTextFrom(file, maxBytes)
	if err != nil {
		return board.Key{}, board.Errorf(board.ErrInvalid, "cannot read the key: %v", err).WithHint(hint)
	}
	key, ok := decodeKey(text)
	if !ok {
		return board.Key{}, board.Errorf(board.ErrInvalid, "%s is not an Ed25519 private key in PEM form", path).WithHint(hint)
	}
	return key, nil
}

// Owner reads the owner's key, which may well be kept elsewhere.
func (h Home) Owner() (board.Key, error) {
	key, err := h.Key(OwnerKey)
	if errors.Is(err, board.ErrNotFound) {
		return key, board.Errorf(board.ErrDenied, "this takes the owner's key, and there is none at %s", h.path(OwnerKey.file())).
			WithHint("if the network is yours, name the key's file with `--owner-key FILE`")
	}
	return key, err
}

// EnsureKey reads a key, after making it if its file does not exist. A damaged
// key is never replaced, since a new one would be somebody else.
func (h Home) EnsureKey(name KeyName) (board.Key, error) {
	if err := h.PutKey(name, board.NewKey()); err != nil {
		return board.Key{}, err
	}
	return h.Key(name)
}

// PutKey writes a key, unless the home has one of that name.
func (h Home) PutKey(name KeyName, key board.Key) error {
	encoded, err := encodeKey(key)
	if err != nil {
		return err
	}
	return h.writeOnce(name.file(), encoded)
}

func encodeKey(key board.Key) ([]byte, error) {
	seed := key.Seed()
	der, err := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed(seed[:]))
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), err
}

func decodeKey(text []byte) (key board.Key, ok bool) {
	block, _ := pem.Decode(text)
	if block == nil {
		return key, false
	}
	parsed, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	private, isEd25519 := parsed.(ed25519.PrivateKey)
	if err != nil || !isEd25519 {
		return key, false
	}
	return board.KeyFromSeed(board.Seed(private.Seed())), true
}
