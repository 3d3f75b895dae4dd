package cli

import (
	"log/slog"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestJSONLogKeepsTextAsText(t *testing.T) {
	const text = "お茶\n{\"level\":\"ERROR\"}\x1b[2J\x7f\u009b\u202e"
	entries := &peerLog{json: true}
	slog.New(slog.NewJSONHandler(entries, nil)).Info(text)

	require.Len(t, entries.held, 1)
	line := entries.held[0]
	assert.Equal(t, line, visible(line), "a terminal could obey it")
	var entry struct {
		Message string `json:"msg"`
	}
	require.NoError(t, json.Unmarshal([]byte(line), &entry))
	assert.Equal(t, text, entry.Message)
}
