package api

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"kairan/board"
)

// A Duration is a positive length of time, written like 30s, 1h30m or 7d. The
// zero Duration stands for a default.
type Duration time.Duration

const day = Duration(24 * time.Hour)

// Set reads a duration, as a [flag.Value] does.
func (d *Duration) Set(text string) error {
	parsed, err := time.ParseDuration(text)
	if digits, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(digits, 10, 16) // more days would overflow
		parsed = time.Duration(days) * time.Duration(day)
	}
	if err != nil || parsed <= 0 {
		return board.Errorf(board.ErrInvalid, "%.40q is not a length of time", text).
			WithHint("write it like 30s, 5m, 24h or 7d")
	}
	*d = Duration(parsed)
	return nil
}

func (d Duration) String() string {
	if d > 0 && d%day == 0 && d/day < 1<<16 {
		return fmt.Sprintf("%dd", d/day)
	}
	return time.Duration(d).String()
}

// MarshalText writes what [Duration.Set] reads.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText is [Duration.Set].
func (d *Duration) UnmarshalText(text []byte) error { return d.Set(string(text)) }
