package main

import (
	"flag"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

// The test runs its own binary again, with the word that a peer is started by.
func TestAPeerGetsItsTimerSlack(t *testing.T) {
	if flag.Arg(0) == "peer" {
		require.True(t, hasSlack())
		return
	}
	output, err := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run", t.Name(), "peer").CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), "--- PASS: "+t.Name())
}
