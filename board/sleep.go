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
