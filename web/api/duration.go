package api

import (
	"fmt"
	"time"

	"kairan/board"
)

// A Duration is a positive length of time, written like 30s, 1h30m or 7d. The
// zero Duration stands for a default.
type Duration time.Duration

const day = Duration(board.Day)

// Set reads a duration, as a [flag.Value] does.
func (d *Duration) Set(text string) error {
	parsed, err := board.ParseDuration(text)
	if err == nil {
		*d = Duration(parsed)
	}
	return err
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
