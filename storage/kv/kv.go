// Package kv is the shape of a store as the protocol cores see it: ordered keys
// to read, and batches of changes to hand to whoever owns the disk.
package kv

// A Reader sees every batch that has been written, and each one whole.
type Reader interface {
	// Get returns a key's value, which the caller may keep.
	Get(key []byte) (value []byte, found bool, err error)
	// Scan visits in order the keys that have the prefix and are not below from,
	// until visit returns false. Key and value are valid only during the call.
	Scan(prefix, from []byte, visit func(key, value []byte) bool) error
}

// A Kind says what a [Change] does.
type Kind uint8

// The kinds of change.
const (
	Put Kind = iota + 1
	Delete
	DeletePrefix
)

// A Change is one step of a [Batch].
type Change struct {
	Kind  Kind
	Key   []byte
	Value []byte
}

// A Batch is changes that take effect in order, and survive a crash all or none.
// It keeps the slices that it is given.
type Batch []Change

// Put sets a key.
func (b *Batch) Put(key, value []byte) { *b = append(*b, Change{Kind: Put, Key: key, Value: value}) }

// Delete removes a key.
func (b *Batch) Delete(key []byte) { *b = append(*b, Change{Kind: Delete, Key: key}) }

// DeletePrefix removes every key that starts with prefix.
func (b *Batch) DeletePrefix(prefix []byte) { *b = append(*b, Change{Kind: DeletePrefix, Key: prefix}) }
