package script

import (
	"strings"

	"github.com/xrash/smetrics"
)

// Closest returns the name of a statement, command or flag that a mistyped word
// most resembles, if any does.
func Closest(word string, names []string) (best string, ok bool) {
	const boostAbove, prefixLength = 0.7, 4 // Winkler's own constants
	bestScore := 0.8
	for _, name := range names {
		score := smetrics.JaroWinkler(strings.ToLower(strings.TrimLeft(word, "-")), strings.TrimLeft(name, "-"), boostAbove, prefixLength)
		if score > bestScore {
			best, bestScore = name, score
		}
	}
	return best, best != ""
}
