//go:build unix

package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"kairan/storage/residue"
)

// A home is one person's directory, and the peer that may run on it.
type home struct {
	t         testing.TB
	network   *network
	name, dir string
	ip        netip.Addr // on loopback
	peer      *process   // the latest to run here
	greeting             // of that peer

	// These are set for a home in a network namespace.
	wrapper []string
	http    *http.Client
}

// try runs a command to its end. Like all that returns an error here, it may be
// called from any goroutine.
func (h *home) try(args ...string) (stdout string, err error) {
	ctx, cancel := context.WithTimeout(h.t.Context(), patience)
	defer cancel()
	p, err := h.spawn(ctx, nil, args...)
	if err != nil {
		return "", err
	}
	<-p.done
	if strings.Contains(p.stderr.String(), raceReport) {
		h.t.Errorf("%s met a data race:\n%s", p.label, &p.stderr)
	}
	if p.exit != nil {
		return "", fmt.Errorf("%s: %w\n%s", p.label, p.exit, &p.stderr)
	}
	return p.stdout.String(), nil
}

// run runs a command that must succeed.
func (h *home) run(args ...string) (stdout string) {
	h.t.Helper()
	stdout, err := h.try(args...)
	require.NoError(h.t, err)
	return stdout
}

// requireExit checks how a command that was tried has failed.
func requireExit(t testing.TB, status int, err error) {
	t.Helper()
	var exit *exec.ExitError
	require.ErrorAs(t, err, &exit)
	require.Equal(t, status, exit.ExitCode(), err)
}

func one[T any](h *home, args ...string) T {
	h.t.Helper()
	object, err := decodeOne[T](h.run(args...))
	require.NoError(h.t, err)
	return object
}

func all[T any](h *home, args ...string) []T {
	h.t.Helper()
	objects, err := decode[T](h.run(args...))
	require.NoError(h.t, err)
	return objects
}

func (h *home) status() status {
	h.t.Helper()
	return one[status](h, "status")
}

func (h *home) list() []listed {
	h.t.Helper()
	return all[listed](h, "list")
}

func (h *home) read(thread alias, flags ...string) []post {
	h.t.Helper()
	return all[post](h, append([]string{"read", string(thread)}, flags...)...)
}

// background starts a command that must run until the test ends it.
func (h *home) background(wrapper []string, args ...string) *process {
	h.t.Helper()
	p, err := h.spawn(context.Background(), wrapper, args...)
	require.NoError(h.t, err)
	h.network.processes = append(h.network.processes, p)
	return p
}

// listen is where the home's peer may listen.
func (h *home) listen(over transport) string { return fmt.Sprintf("/ip4/%s%s", h.ip, over) }

// start runs `kairan peer`, and returns once it is up.
func (h *home) start(flags ...string) {
	h.t.Helper()
	h.startUnder(nil, flags...)
}

// startUnder is start behind a wrapper, which must exec the peer in its place.
func (h *home) startUnder(wrapper []string, flags ...string) {
	h.t.Helper()
	h.peer = h.background(wrapper, append([]string{"peer"}, flags...)...)
	await(h.t, func() error {
		if h.peer.running() && h.peer.stdout.wholeLines() == "" {
			return errors.New(h.name + " is not up")
		}
		return nil
	})
	var err error
	h.greeting, err = decodeOne[greeting](h.peer.stdout.wholeLines())
	require.NoError(h.t, err, "%s did not start", h.name)
	for _, address := range h.Addresses {
		if h.wrapper == nil {
			require.Contains(h.t, address, "/ip4/127.", "%s must stay on loopback", h.name)
		}
	}
}

// stop ends the peer with Ctrl-C.
func (h *home) stop() {
	h.t.Helper()
	h.peer.interrupt(h.t)
}

// kill ends the peer with kill -9.
func (h *home) kill() {
	h.t.Helper()
	killTogether(h)
}

// killTogether leaves no peer the time to report another's death.
func killTogether(homes ...*home) {
	for _, h := range homes {
		h.peer.doom(h.t, syscall.SIGKILL)
	}
	for _, h := range homes {
		<-h.peer.done
	}
}

// dismiss asks the peer to leave with SIGTERM, and does not wait.
func (h *home) dismiss() {
	h.t.Helper()
	h.peer.doom(h.t, syscall.SIGTERM)
}

func (h *home) store() string { return filepath.Join(h.dir, "store") }

// records is the store that only a manager has.
func (h *home) records() string { return filepath.Join(h.dir, "manager") }

// wipe deletes the store of a peer that has ended.
func (h *home) wipe() {
	h.t.Helper()
	erase(h.t, h.store())
}

func erase(t testing.TB, store string) {
	t.Helper()
	require.DirExists(t, store)
	require.NoError(t, os.RemoveAll(store))
}

// logged reports whether the latest peer has written something to its log.
func (h *home) logged(words string) bool { return strings.Contains(h.peer.stderr.String(), words) }

func (h *home) awaitLog(words string) {
	h.t.Helper()
	await(h.t, func() error {
		if !h.logged(words) {
			return fmt.Errorf("%s has not logged %q", h.name, words)
		}
		return nil
	})
}

// short is the peer's name in logs.
func (h *home) short() string { return string(h.Peer[len(h.Peer)-8:]) }

// pause freezes the peer with its connections open, like a laptop asleep.
func (h *home) pause() {
	h.t.Helper()
	h.peer.signal(h.t, syscall.SIGSTOP)
}

func (h *home) resume() {
	h.t.Helper()
	h.peer.signal(h.t, syscall.SIGCONT)
}

// traces returns the files of a home that hold a text, in their bytes or in any decoded record.
func (h *home) traces(text string) []string {
	h.t.Helper()
	paths, err := residue.Find(h.dir, text)
	require.NoError(h.t, err)
	return paths
}

// The exit statuses of a command that was refused, and of a post that waits in the outbox.
const (
	exitRefused = 1
	exitWaiting = 3
)

func restartTogether(homes ...*home) {
	killTogether(homes...)
	for _, h := range homes {
		h.start()
	}
}

// An absence is a way for a peer to go without a word, and to come back.
type absence struct{ begin, end func(*home) }

var absences = map[string]absence{
	"killed": {(*home).kill, func(h *home) { h.start() }},
	"paused": {(*home).pause, (*home).resume},
}
