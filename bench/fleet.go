package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"
)

const (
	startLimit = time.Minute
	pollEvery  = 20 * time.Millisecond
)

// A fleet owns one trial's directory, servers and clients.
type fleet struct {
	programs string
	dir      string
	abort    context.CancelCauseFunc
	servers  sync.WaitGroup
	clients  []io.Closer
}

// newFleet also returns the context to work in. It ends if a server dies, and
// every server is killed when it ends.
func newFleet(ctx context.Context, programs, data string) (*fleet, context.Context, error) {
	dir, err := os.MkdirTemp(data, "trial-")
	if err != nil {
		return nil, nil, err
	}
	ctx, abort := context.WithCancelCause(ctx)
	return &fleet{programs: programs, dir: dir, abort: abort}, ctx, nil
}

func (f *fleet) path(name string) string { return filepath.Join(f.dir, name) }

func (f *fleet) command(ctx context.Context, program system, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, filepath.Join(f.programs, string(program)), args...)
}

// adopt has a client closed with the fleet.
func (f *fleet) adopt(client io.Closer) { f.clients = append(f.clients, client) }

func (f *fleet) close() (err error) {
	for _, client := range f.clients {
		err = errors.Join(err, client.Close())
	}
	f.abort(nil)
	f.servers.Wait()
	return errors.Join(err, os.RemoveAll(f.dir))
}

// await polls until ready has no objection.
func await(ctx context.Context, ready func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	for {
		objection := ready(ctx)
		if objection == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("not ready within %s: %w", startLimit, objection)
		case <-time.After(pollEvery):
		}
	}
}
