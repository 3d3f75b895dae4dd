package main

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
)

// copies is a cluster that only answers the check.
type copies struct {
	cluster
	held [members][threads]transcript
}

func (*copies) settle(context.Context) error { return nil }

func (c *copies) copyAt(_ context.Context, member, thread int) (transcript, error) {
	return c.held[member][thread], nil
}

func TestCheckComparesEveryMemberWithWhatWasAcknowledged(t *testing.T) {
	const thread = threads - 1
	var l ledger
	require.NoError(t, l.note(thread, 1, "first"))
	require.NoError(t, l.note(thread, 2, "second"))

	for name, test := range map[string]struct {
		held      transcript
		complaint string
	}{
		"lost":       {transcript{1: "first"}, "post 2 is missing"},
		"changed":    {transcript{1: "first", 2: "other"}, "post 2 is not the one acknowledged"},
		"renumbered": {transcript{1: "second", 2: "first"}, "is not the one acknowledged"},
		"repeated":   {transcript{1: "first", 2: "second", 3: "second"}, "got 3 posts instead of 2"},
	} {
		t.Run(name, func(t *testing.T) {
			var c copies
			for member := range members {
				c.held[member][thread] = transcript{1: "first", 2: "second"}
			}
			require.NoError(t, l.check(t.Context(), &c))

			c.held[members-1][thread] = test.held
			err := l.check(t.Context(), &c)
			require.ErrorContains(t, err, "thread 99 on member 2")
			require.ErrorContains(t, err, test.complaint)
		})
	}
}

func TestANumberIsAcknowledgedOnce(t *testing.T) {
	var l ledger
	require.NoError(t, l.note(0, 1, "first"))
	require.NoError(t, l.note(1, 1, "in another thread"))
	require.ErrorContains(t, l.note(0, 1, "second"), "acknowledged as number 1")
}

func TestAReceiptNeedsEveryCopy(t *testing.T) {
	number, err := everyMember.confirmed(7, members, nil)
	require.NoError(t, err)
	require.Equal(t, 7, number)

	_, err = everyMember.confirmed(7, members-1, nil)
	require.ErrorContains(t, err, "got 2 copies instead of 3")

	refusal := errors.New("refused")
	_, err = everyMember.confirmed(0, 0, refusal)
	require.ErrorIs(t, err, refusal)
}
