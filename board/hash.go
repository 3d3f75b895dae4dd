package board

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"sync"
)

// A Hash is a SHA-256 digest.
type Hash [32]byte

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// A Digest hashes a sequence of fields under a named purpose. Each field is
// framed, so two different sequences never feed it the same bytes.
type Digest struct{ fields []byte }

// A reader hashes each post twice, so digests are reused.
var digests = sync.Pool{New: func() any { return new(Digest) }}

// NewDigest starts a digest that no other purpose can collide with.
func NewDigest(purpose string) *Digest {
	const prefix = "kairan/1/"
	d := digests.Get().(*Digest)
	d.fields = d.fields[:0]
	d.Number(uint64(len(prefix) + len(purpose)))
	d.fields = append(append(d.fields, prefix...), purpose...)
	return d
}

// Bytes adds a field of any length.
func (d *Digest) Bytes(field []byte) *Digest {
	d.Number(uint64(len(field)))
	d.fields = append(d.fields, field...)
	return d
}

// Hash adds a 32-byte field.
func (d *Digest) Hash(field [32]byte) *Digest {
	d.fields = append(d.fields, field[:]...)
	return d
}

// Number adds an integer field.
func (d *Digest) Number(field uint64) *Digest {
	d.fields = binary.BigEndian.AppendUint64(d.fields, field)
	return d
}

// Sum returns the hash of the fields added. The digest must not be used again.
func (d *Digest) Sum() Hash {
	defer digests.Put(d)
	return sha256.Sum256(d.fields)
}
