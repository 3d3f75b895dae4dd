package board

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func selected(r Range, count Number) (numbers []Number) {
	first, last := r.Within(count)
	for number := first; number <= last; number++ {
		numbers = append(numbers, number)
	}
	return numbers
}

func TestRangeSelectsFromFivePosts(t *testing.T) {
	for text, want := range map[string][]Number{
		"":           {1, 2, 3, 4, 5},
		"-":          {1, 2, 3, 4, 5},
		"3":          {3},
		"03":         {3},
		"2-4":        {2, 3, 4},
		"２－４":        {2, 3, 4},
		"4-4":        {4},
		"4-":         {4, 5},
		"4-99":       {4, 5},
		"-2":         {1, 2},
		"l2":         {4, 5},
		"L2":         {4, 5},
		"l50":        {1, 2, 3, 4, 5},
		"6":          nil,
		"6-":         nil,
		"2147483647": nil,
	} {
		r, err := ParseRange(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, selected(r, 5), text)
		assert.Empty(t, selected(r, 0), text)
	}
}

func TestParseRangeRefuses(t *testing.T) {
	for says, texts := range map[string][]string{
		"is not a range of posts":  {"all", "l", "1-2-3", "1,3", "l5-9", "+1", " 1", "1\n"},
		"numbers run from 1":       {"0", "0-5", "l0", "2147483648", "1-99999999999999999999"},
		"it ends before it starts": {"5-4"},
	} {
		for _, text := range texts {
			_, err := ParseRange(text)
			assertRefused(t, err, says)
		}
	}
}

func FuzzParseRange(f *testing.F) {
	for _, seed := range []string{"", "7", "5-20", "100-", "-9", "-1", "l50", "ｌ５"} {
		f.Add(seed, uint16(10))
	}
	f.Fuzz(func(t *testing.T, text string, count uint16) {
		r, err := ParseRange(text)
		if err != nil {
			assertRefused(t, err, "is not a range")
			return
		}
		first, last := r.Within(Number(count))
		require.Positive(t, first)
		require.LessOrEqual(t, last, Number(count))

		again, err := ParseRange(r.String())
		require.NoError(t, err)
		require.Equal(t, selected(r, Number(count)), selected(again, Number(count)))
	})
}
