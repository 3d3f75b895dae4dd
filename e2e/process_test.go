//go:build unix

package e2e

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	// patience bounds every wait. It is long enough for a crowded machine.
	patience  = time.Minute
	pollEvery = 20 * time.Millisecond
	// A long wait asks less often, which leaves the CPU to the peers.
	slowestPoll = 250 * time.Millisecond

	raceReport = "WARNING: DATA RACE"
)

// await asks until check has no complaint, and fails with its last one.
func await(t testing.TB, check func() error) {
	t.Helper()
	began := time.Now()
	for err := check(); err != nil; err = check() {
		if time.Since(began) > patience {
			t.Fatalf("still after %s: %v", patience, err)
		}
		time.Sleep(min(pollEvery+time.Since(began)/4, slowestPoll))
	}
}

// A process is one run of kairan, or of a program that a test uses beside it.
type process struct {
	label          string
	cmd            *exec.Cmd
	stdout, stderr transcript
	done           chan struct{}
	exit           error // set once done is closed
	doomed         bool  // the test has ended it on purpose
}

// spawn runs a command with --json in a home, until the context ends.
func (h *home) spawn(ctx context.Context, wrapper []string, args ...string) (*process, error) {
	line := slices.Concat(h.wrapper, wrapper, []string{binary, "--json"}, args)
	cmd := exec.CommandContext(ctx, line[0], line[1:]...)
	// The race detector would otherwise linger for a second after every command.
	cmd.Env = append(os.Environ(), "KAIRAN_HOME="+h.dir, "KAIRAN_CRASH_FILE="+h.network.crashFile(h.role()), "GORACE=atexit_sleep_ms=0")
	return launch(fmt.Sprintf("%s$ kairan %.70s", h.name, strings.Join(args, " ")), cmd)
}

func launch(label string, cmd *exec.Cmd) (*process, error) {
	p := &process{label: label, cmd: cmd, done: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.SysProcAttr = &p.stdout, &p.stderr, dieWithParent
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		p.exit = p.cmd.Wait()
		close(p.done)
	}()
	return p, nil
}

func (p *process) running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

func (p *process) signal(t testing.TB, signal syscall.Signal) {
	t.Helper()
	require.NoError(t, p.cmd.Process.Signal(signal), p.label)
}

// doom sends a signal that is meant to end the process.
func (p *process) doom(t testing.TB, signal syscall.Signal) {
	t.Helper()
	p.signal(t, signal)
	p.doomed = true
}

// interrupt is Ctrl-C, which must end the process without an error.
func (p *process) interrupt(t testing.TB) {
	t.Helper()
	p.doom(t, syscall.SIGINT)
	p.awaitCleanExit(t)
}

func (p *process) awaitCleanExit(t testing.TB) {
	t.Helper()
	select {
	case <-p.done:
		require.NoError(t, p.exit, p.label)
	case <-time.After(patience):
		t.Fatalf("%s does not end", p.label)
	}
}

// finish ends a long-running process, and fails the test if it had ended by
// itself or met a data race.
func (p *process) finish(t testing.TB) {
	if !p.doomed && !p.running() {
		t.Errorf("%s ended by itself: %v", p.label, p.cmd.ProcessState)
	}
	_ = p.cmd.Process.Kill() // fails only if it has ended
	<-p.done
	assert.False(t, strings.Contains(p.stderr.String(), raceReport), "%s met a data race", p.label)
}

// A transcript is output that may be read while it is still being written.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(data)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// wholeLines leaves out a line that is not finished yet.
func (t *transcript) wholeLines() string {
	text := t.String()
	return text[:strings.LastIndexByte(text, '\n')+1]
}
