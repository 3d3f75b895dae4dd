package storage

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTablesThatWereReadStopCountingAsMemory(t *testing.T) {
	store := storeOfTables(t, "k")
	require.Equal(t, tableKeys, count(t, store, "k"))
	absent := regexp.MustCompile(regexp.QuoteMeta(store.dir) + `/.*\.sst\n(?:\w+: +\d+ kB\n)*?Rss: +0 kB`)
	isAbsent := func() bool {
		mappings, err := os.ReadFile("/proc/self/smaps")
		require.NoError(t, err)
		return absent.Match(mappings)
	}
	require.False(t, isAbsent())
	require.NoError(t, store.tree.tables.disown(0))
	require.True(t, isAbsent())
	require.Equal(t, tableKeys, count(t, store, "k"))
}
