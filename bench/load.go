package main

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// A load is a fixed number of steps, shared by workers that each wait for one
// step's answer before they take the next.
type load struct {
	workers int
	steps   int
	step    func(ctx context.Context, worker, index int) error
}

// A timing is how long a load took: in all, and each of its steps.
type timing struct {
	total time.Duration
	steps []time.Duration
}

// run stops at the first error.
func (l load) run(ctx context.Context) (timing, error) {
	var (
		steps = make([]time.Duration, l.steps)
		taken atomic.Int64
	)
	workers, ctx := errgroup.WithContext(ctx)
	began := time.Now()
	for worker := range l.workers {
		workers.Go(func() error {
			for ctx.Err() == nil {
				index := int(taken.Add(1)) - 1
				if index >= l.steps {
					return nil
				}
				began := time.Now()
				if err := l.step(ctx, worker, index); err != nil {
					return err
				}
				steps[index] = time.Since(began)
			}
			return ctx.Err()
		})
	}
	err := workers.Wait()
	return timing{time.Since(began), steps}, err
}

func (t timing) perSecond() float64 { return float64(len(t.steps)) / t.total.Seconds() }

func (t timing) medianMilliseconds() float64 { return inMilliseconds(median(t.steps)) }

func inMilliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func median[T time.Duration | float64](values []T) T {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
