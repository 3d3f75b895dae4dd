package p2p

import (
	"context"
	"time"
)

func nudge(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// pause sleeps, unless it is nudged.
func pause(ctx context.Context, length time.Duration, signal <-chan struct{}) {
	select {
	case <-time.After(length):
	case <-signal:
	case <-ctx.Done():
	}
}

// await waits for a condition, while the work that may bring it about goes on.
func await(ctx context.Context, over <-chan struct{}, met func() bool) {
	for !met() {
		select {
		case <-time.After(joinPoll):
		case <-over:
			return
		case <-ctx.Done():
			return
		}
	}
}

func ended() context.Context {
	ctx, end := context.WithCancel(context.Background())
	end()
	return ctx
}
