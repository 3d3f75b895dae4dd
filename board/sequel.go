package board

import (
	"regexp"
	"strconv"

	"golang.org/x/text/width"
)

// partPattern finds the last number that counts a thread's parts.
var partPattern = regexp.MustCompile(`^(.*(?:(?i:\b(?:part|pt|vol))\.? ?|その|[★☆#＃第]))([0-9]{1,9}|[０-９]{1,9})((?:[^0-9０-９].*)?)$`)

// NextTitle returns the title of the thread that follows one: "Tea" is followed
// by "Tea, part 2", and "お茶 その９" by "お茶 その１０".
func NextTitle(title string) string {
	before, count, after := title, ", part 2", ""
	if found := partPattern.FindStringSubmatch(title); found != nil {
		narrow := width.Narrow.String(found[2])
		part, _ := strconv.Atoi(narrow) // the pattern admits only digits
		if before, count, after = found[1], strconv.Itoa(part+1), found[3]; narrow != found[2] {
			count = width.Widen.String(count)
		}
	}
	head, tail := []rune(before), []rune(count+after)
	return string(head[:min(len(head), MaxTitleLength-len(tail))]) + string(tail)
}
