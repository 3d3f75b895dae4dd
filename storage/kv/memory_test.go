package kv_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/storage/kv"
)

func holding(keys ...string) *kv.Memory {
	var batch kv.Batch
	for _, key := range keys {
		batch.Put([]byte(key), []byte("value of "+key))
	}
	memory := new(kv.Memory)
	memory.Write(batch)
	return memory
}

func scan(t *testing.T, reader kv.Reader, prefix, from string, limit int) (keys []string) {
	require.NoError(t, reader.Scan([]byte(prefix), []byte(from), func(key, _ []byte) bool {
		keys = append(keys, string(key))
		return len(keys) < limit
	}))
	return keys
}

func TestScan(t *testing.T) {
	memory := holding("b2", "c", "a", "b1", "b")
	assert.Equal(t, []string{"a", "b", "b1", "b2", "c"}, scan(t, memory, "", "", 9))
	assert.Equal(t, []string{"b", "b1", "b2"}, scan(t, memory, "b", "a", 9))
	assert.Equal(t, []string{"b1", "b2"}, scan(t, memory, "b", "b1", 9))
	assert.Equal(t, []string{"b", "b1"}, scan(t, memory, "b", "", 2))
	assert.Empty(t, scan(t, memory, "b", "c", 9))
}

func TestChangesTakeEffectInOrder(t *testing.T) {
	memory := holding("a", "b", "b1", "c", "c1")
	var batch kv.Batch
	batch.Put([]byte("b2"), nil)
	batch.DeletePrefix([]byte("b"))
	batch.Put([]byte("b3"), nil)
	batch.Delete([]byte("c"))
	batch.Delete([]byte("absent"))
	batch.Put([]byte("a"), []byte("again"))
	memory.Write(batch)

	assert.Equal(t, []string{"a", "b3", "c1"}, scan(t, memory, "", "", 9))
	value, _, _ := memory.Get([]byte("a"))
	assert.Equal(t, "again", string(value))
}

func TestGetReturnsACopy(t *testing.T) {
	memory := holding("ab")
	value, found, err := memory.Get([]byte("ab"))
	require.NoError(t, err)
	require.True(t, found)
	clear(value)
	value, _, _ = memory.Get([]byte("ab"))
	assert.Equal(t, "value of ab", string(value))

	_, found, _ = memory.Get([]byte("a"))
	assert.False(t, found)
}
