package main

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestLoadTimesEachStepOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		runs := make([]int, 8)
		took, err := load{workers: 4, steps: len(runs), step: func(_ context.Context, _, i int) error {
			runs[i]++
			time.Sleep(10 * time.Millisecond) // on the test's own clock
			return nil
		}}.run(t.Context())
		require.NoError(t, err)
		require.Equal(t, []int{1, 1, 1, 1, 1, 1, 1, 1}, runs)
		require.InDelta(t, 400, took.perSecond(), 1e-9)
		require.InDelta(t, 10, took.medianMilliseconds(), 1e-9)
	})
}

func TestLoadFailsWithAnyStep(t *testing.T) {
	refusal := errors.New("refused")
	_, err := load{workers: 4, steps: 100, step: func(_ context.Context, _, i int) error {
		if i == 50 {
			return refusal
		}
		return nil
	}}.run(t.Context())
	require.ErrorIs(t, err, refusal)
}

func TestEveryTrialPostsTheSameDistinctTexts(t *testing.T) {
	taken := newTexts().take(2)
	require.Equal(t, taken, newTexts().take(2))
	require.NotEqual(t, taken[0], taken[1])
	require.Len(t, taken[0], postBytes)
}
