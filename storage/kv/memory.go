package kv

import (
	"bytes"
	"slices"
)

// Memory is a store without a disk, for the simulator and for tests. The zero
// value is empty. It is not safe for concurrent use.
type Memory struct{ sorted []Change }

func (m *Memory) search(key []byte) (at int, found bool) {
	return slices.BinarySearchFunc(m.sorted, key, func(c Change, key []byte) int { return bytes.Compare(c.Key, key) })
}

// Write applies a batch.
func (m *Memory) Write(batch Batch) {
	for _, change := range batch {
		at, found := m.search(change.Key)
		end := at
		if found {
			end++
		}
		switch change.Kind {
		case Put:
			m.sorted = slices.Replace(m.sorted, at, end, change)
		case Delete:
			m.sorted = slices.Delete(m.sorted, at, end)
		case DeletePrefix:
			for end < len(m.sorted) && bytes.HasPrefix(m.sorted[end].Key, change.Key) {
				end++
			}
			m.sorted = slices.Delete(m.sorted, at, end)
		}
	}
}

// Get implements [Reader].
func (m *Memory) Get(key []byte) (value []byte, found bool, err error) {
	at, found := m.search(key)
	if !found {
		return nil, false, nil
	}
	return bytes.Clone(m.sorted[at].Value), true, nil
}

// Scan implements [Reader].
func (m *Memory) Scan(prefix, from []byte, visit func(key, value []byte) bool) error {
	if bytes.Compare(from, prefix) < 0 {
		from = prefix
	}
	at, _ := m.search(from)
	for _, stored := range m.sorted[at:] {
		if !bytes.HasPrefix(stored.Key, prefix) || !visit(stored.Key, stored.Value) {
			break
		}
	}
	return nil
}
