package board

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNextTitle(t *testing.T) {
	long := strings.Repeat("茶", MaxTitleLength-len("#9"))
	for title, want := range map[string]string{
		"Tea":                 "Tea, part 2",
		"Tea, part 2":         "Tea, part 3",
		"Tea Part99 (green)":  "Tea Part100 (green)",
		"Tea vol. 3, pt.4":    "Tea vol. 3, pt.5",
		"Tea 2026":            "Tea 2026, part 2",
		"Counterpart 2":       "Counterpart 2, part 2",
		"Tea part 1234567890": "Tea part 1234567890, part 2",
		"お茶 その９":              "お茶 その１０",
		"お茶Part5":             "お茶Part6",
		"【緑】お茶★12【紅】":         "【緑】お茶★13【紅】",
		"お茶 第3章":              "お茶 第4章",
		long:                  strings.Repeat("茶", MaxTitleLength-len(", part 2")) + ", part 2",
		long + "#9":           long[len("茶"):] + "#10",
		"#9" + long:           "#10" + long[len("茶"):],
	} {
		assert.Equal(t, want, NextTitle(title))
	}
}

func FuzzNextTitle(f *testing.F) {
	f.Add("Tea, part 9 (green)")
	f.Add("★９" + strings.Repeat("a", MaxTitleLength-2))
	f.Fuzz(func(t *testing.T, title string) {
		if CheckTitle(title) == nil {
			next := NextTitle(title)
			assert.NoError(t, CheckTitle(next))
			assert.NotEqual(t, title, next)
		}
	})
}
