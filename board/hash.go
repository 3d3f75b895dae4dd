package board

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"
)

// A Hash is a SHA-256 digest.
type Hash [32]byte

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// A Digest hashes a sequence of fields under a named purpose. Each field is
// framed, so two different sequences never feed it the same bytes.
type Digest struct {
	state   hash.Hash
	scratch []byte
}

// NewDigest starts a digest that no other purpose can collide with.
func NewDigest(purpose string) *Digest {
	d := &Digest{state: sha256.New(), scratch: make([]byte, 0, sha256.Size)}
	return d.Bytes([]byte("kairan/1/" + purpose))
}

// Bytes adds a field of any length.
func (d *Digest) Bytes(field []byte) *Digest {
	d.Number(uint64(len(field)))
	d.state.Write(field)
	return d
}

// Hash adds a 32-byte field.
func (d *Digest) Hash(field [32]byte) *Digest {
	d.state.Write(append(d.scratch, field[:]...))
	return d
}

// Number adds an integer field.
func (d *Digest) Number(field uint64) *Digest {
	d.state.Write(binary.BigEndian.AppendUint64(d.scratch, field))
	return d
}

// Sum returns the hash of the fields added.
func (d *Digest) Sum() Hash { return Hash(d.state.Sum(d.scratch)) }
