package board

import (
	"fmt"
	"math"
	"regexp"
	"strconv"

	"golang.org/x/text/width"
)

// A Range selects posts of a thread. The zero Range selects them all.
type Range struct {
	From Number // the first post; 0 means 1
	To   Number // the last post; 0 means the newest
	Last Number // if not 0, this many of the newest instead
}

var rangePattern = regexp.MustCompile(`^(?:[lL]([0-9]+)|([0-9]+)|([0-9]*)-([0-9]*))?$`)

// ParseRange reads a range as 2channel writes it: 7, 5-20, 100-, -9 or l50.
// The empty string selects every post.
func ParseRange(text string) (Range, error) {
	refuse := func(reason string) (Range, error) {
		return Range{}, Errorf(ErrInvalid, "%.40q is not a range of posts%s", text, reason).
			WithHint("write 7, 5-20, 100- or l50 (the last 50)")
	}
	match := rangePattern.FindStringSubmatch(width.Narrow.String(text))
	if match == nil {
		return refuse("")
	}
	var numbers [4]Number
	for i, digits := range match[1:] {
		if digits == "" {
			continue
		}
		number, err := strconv.ParseUint(digits, 10, 31)
		if err != nil || number == 0 {
			return refuse(fmt.Sprintf(": numbers run from 1 to %d", math.MaxInt32))
		}
		numbers[i] = Number(number)
	}
	last, only, from, to := numbers[0], numbers[1], numbers[2], numbers[3]
	if only != 0 {
		from, to = only, only
	}
	if to != 0 && from > to {
		return refuse(": it ends before it starts")
	}
	return Range{From: from, To: to, Last: last}, nil
}

// String returns text that [ParseRange] reads as the same posts.
func (r Range) String() string {
	switch {
	case r.Last != 0:
		return fmt.Sprintf("l%d", r.Last)
	case r.To == 0:
		return fmt.Sprintf("%d-", max(r.From, 1))
	case r.From == r.To:
		return fmt.Sprint(r.From)
	default:
		return fmt.Sprintf("%d-%d", max(r.From, 1), r.To)
	}
}

// Within returns the first and last selected posts of a thread that has count
// posts. If none is selected, first is greater than last.
func (r Range) Within(count Number) (first, last Number) {
	switch {
	case r.Last != 0:
		return count - min(r.Last, count) + 1, count
	case r.To == 0:
		return max(r.From, 1), count
	default:
		return max(r.From, 1), min(r.To, count)
	}
}
