package board

import (
	"strconv"
	"strings"
	"time"
)

// Day is the unit that [ParseDuration] adds to Go's.
const Day = 24 * time.Hour

// ParseDuration reads a positive length of time, written like 30s, 1h30m or 7d.
func ParseDuration(text string) (time.Duration, error) {
	length, err := time.ParseDuration(text)
	if digits, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(digits, 10, 16) // more days would overflow
		length = time.Duration(days) * Day
	}
	if err != nil || length <= 0 {
		return 0, Errorf(ErrInvalid, "%.40q is not a length of time", text).WithHint("write it like 30s, 5m, 24h or 7d")
	}
	return length, nil
}
