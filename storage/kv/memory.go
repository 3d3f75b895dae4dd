package kv

import (
	"bytes"
	"strings"

	"github.com/tidwall/btree"
)

// Memory is a store without a disk, for the simulator and for tests. The zero
// value is empty. It is not safe for concurrent use.
type Memory struct{ values btree.Map[string, []byte] }

// Write applies a batch.
func (m *Memory) Write(batch Batch) {
	for _, change := range batch {
		switch change.Kind {
		case Put:
			m.values.Set(string(change.Key), change.Value)
		case Delete:
			m.values.Delete(string(change.Key))
		case DeletePrefix:
			var doomed Batch
			_ = m.Scan(change.Key, nil, func(key, _ []byte) bool { // it never fails
				doomed.Delete(key)
				return true
			})
			m.Write(doomed)
		}
	}
}

// Get implements [Reader].
func (m *Memory) Get(key []byte) (value []byte, found bool, err error) {
	value, found = m.values.Get(string(key))
	return bytes.Clone(value), found, nil
}

// Scan implements [Reader].
func (m *Memory) Scan(prefix, from []byte, visit func(key, value []byte) bool) error {
	start := string(prefix)
	m.values.Ascend(max(start, string(from)), func(key string, value []byte) bool {
		return strings.HasPrefix(key, start) && visit([]byte(key), value)
	})
	return nil
}
