package board

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board/boardpb"
)

func TestErrorsCrossTheNetwork(t *testing.T) {
	full := Errorf(ErrFull, "thread %d is full", 7).WithHint("start %s", "another")
	for name, test := range map[string]struct {
		sent error
		want Error
	}{
		"ours":        {full, Error{Kind: ErrFull, Message: "thread 7 is full", Hint: "start another"}},
		"wrapped":     {fmt.Errorf("posting: %w", full), Error{Kind: ErrFull, Message: "posting: thread 7 is full", Hint: "start another"}},
		"a bare kind": {fmt.Errorf("reading: %w", ErrBusy), Error{Kind: ErrBusy, Message: "reading: busy", Hint: ""}},
		"foreign":     {errors.New("disk on fire"), Error{Kind: ErrInternal, Message: "disk on fire", Hint: ""}},
		"not UTF-8":   {Errorf(ErrInvalid, "a\xff").WithHint("b\xff"), Error{Kind: ErrInvalid, Message: "a\uFFFD", Hint: "b\uFFFD"}},
	} {
		var problem boardpb.Problem
		require.NoError(t, Decode(Encode(Explain(test.sent).Proto()), &problem), name)
		received := ErrorFrom(&problem)
		assert.Equal(t, test.want, *received, name)
		assert.ErrorIs(t, received, test.want.Kind, name)
		assert.NotErrorIs(t, received, ErrDenied, name)
	}
}

func TestWithHintLeavesASharedErrorAlone(t *testing.T) {
	shared := Errorf(ErrBusy, "busy")
	assert.Equal(t, "wait", shared.WithHint("wait").Hint)
	assert.Empty(t, shared.Hint)
}
