package main

import (
	"flag"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

// The test runs its own binary again, with the words that a peer is started by.
func TestAPeerGetsItsTimerSlack(t *testing.T) {
	if flag.NArg() > 0 {
		require.True(t, hasSlack())
		return
	}
	for _, words := range [][]string{{"peer"}, {"service", "run"}} {
		output, err := exec.CommandContext(t.Context(), os.Args[0], append([]string{"-test.v", "-test.run", t.Name()}, words...)...).CombinedOutput()
		require.NoError(t, err, "%s", output)
		require.Contains(t, string(output), "--- PASS: "+t.Name())
	}
}
