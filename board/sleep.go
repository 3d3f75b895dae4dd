package board

import (
	"context"
	"time"
)

// Sleep waits on the real clock. It returns ctx's error if that ends first.
func Sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

var started = time.Now()

// Beat is [Sleep] until the process's age is next a multiple of an interval. So
// chores wake it together, and waking is most of what an idle peer costs.
func Beat(ctx context.Context, interval time.Duration) error {
	return Sleep(ctx, interval-time.Since(started)%interval)
}
