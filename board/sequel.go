package board

import (
	"regexp"
	"strconv"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// partPattern finds the last number that counts a thread's parts.
var partPattern = regexp.MustCompile(`^(.*)((?i:\b(?:part|pt|vol))\.? ?|その|[★☆#＃第])([0-9]{1,9}|[０-９]{1,9})((?:[^0-9０-９].*)?)$`)

// NextTitle returns the title of the thread that follows one: "Tea" is followed
// by "Tea, part 2", and "お茶 その９" by "お茶 その１０".
func NextTitle(title string) string {
	before, part, after := title, ", part 2", ""
	if found := partPattern.FindStringSubmatch(title); found != nil {
		before, part, after = found[1], found[2]+increment(found[3]), found[4]
	}
	// What is too long comes off the end of the words, and never off the number.
	head, tail, room := []rune(before), []rune(after), MaxTitleLength-utf8.RuneCountInString(part)
	head = head[:min(len(head), room)]
	return string(head) + part + string(tail[:min(len(tail), room-len(head))])
}

// increment keeps the width of the digits.
func increment(digits string) string {
	narrow := width.Narrow.String(digits)
	number, _ := strconv.Atoi(narrow) // the pattern admits only digits
	next := strconv.Itoa(number + 1)
	if narrow != digits {
		return width.Widen.String(next)
	}
	return next
}
