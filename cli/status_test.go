package cli

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestThousandsOfIdlePeersTakeTwentyLines(t *testing.T) {
	assert.Len(t, firstFew(slices.Repeat([]string{"peer"}, 20)), 20)
	lines := firstFew(slices.Repeat([]string{"peer"}, 10_000))
	assert.Equal(t, []string{"peer", "and 9981 more, which --json lists"}, lines[18:])
}
