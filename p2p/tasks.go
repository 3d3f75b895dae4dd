package p2p

import (
	"context"
	"sync"
)

// tasks is the work that a host cancels and waits for when it closes.
type tasks struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	mu      sync.RWMutex // orders enter before stop
	running sync.WaitGroup
}

func newTasks() *tasks {
	ctx, cancel := context.WithCancelCause(context.Background())
	return &tasks{ctx: ctx, cancel: cancel}
}

// enter counts the calling goroutine as a task, unless the host is closing.
func (t *tasks) enter() bool {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if t.ctx.Err() != nil {
		return false
	}
	t.running.Add(1)
	return true
}

func (t *tasks) leave() { t.running.Done() }

// start runs a task in a new goroutine, unless the host is closing.
func (t *tasks) start(task func()) bool {
	if !t.enter() {
		return false
	}
	go func() {
		defer t.leave()
		task()
	}()
	return true
}

func (t *tasks) stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cancel(errClosed)
}

func (t *tasks) wait() { t.running.Wait() }
