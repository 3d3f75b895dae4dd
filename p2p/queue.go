package p2p

import (
	"context"
	"sync"
)

// A queue holds frames for one goroutine, which takes all of them at a time
// and so can send them in one write.
type queue struct {
	filled chan struct{}

	mu     sync.Mutex
	frames []frame
	bytes  int
}

func newQueue() *queue { return &queue{filled: make(chan struct{}, 1)} }

// push adds a frame, unless the queue is full. It never blocks.
func (q *queue) push(f frame) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.frames) >= maxQueuedFrames || q.bytes+len(f.body) > maxQueuedBytes {
		return false
	}
	q.frames = append(q.frames, f)
	q.bytes += len(f.body)
	select {
	case q.filled <- struct{}{}:
	default:
	}
	return true
}

// await waits for a push, and reports false once ctx has ended.
func (q *queue) await(ctx context.Context) bool {
	select {
	case <-q.filled:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func (q *queue) take() []frame {
	q.mu.Lock()
	defer q.mu.Unlock()
	frames := q.frames
	q.frames, q.bytes = nil, 0
	return frames
}
