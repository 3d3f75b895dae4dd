package durable_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/storage/durable"
)

func TestWriteFileReplacesAndLeavesNoDraft(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "made", "too")
	path := filepath.Join(dir, "file")
	for _, content := range []string{"the first", "next"} {
		require.NoError(t, durable.MakeDir(dir))
		require.NoError(t, durable.WriteFile(path, []byte(content)))
		read, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, content, string(read))
	}
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}
