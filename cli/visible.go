package cli

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// commandsTerminal reports whether a terminal might obey a character instead of
// showing it: the C0 and C1 controls, and those that reorder or break a line.
func commandsTerminal(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// spellOut rewrites those characters, and turns invalid UTF-8 into U+FFFD.
func spellOut(text string, spell func(rune) string) string {
	var safe strings.Builder
	safe.Grow(len(text))
	for _, r := range text {
		if commandsTerminal(r) {
			safe.WriteString(spell(r))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// visible makes a stranger's text one harmless line, with ESC written as \x1b.
func visible(text string) string {
	return spellOut(text, func(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") })
}

// visibleLines is visible for a post's text, which keeps its lines and tabs.
func visibleLines(text string) []string {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	for i, line := range lines {
		cells := strings.Split(line, "\t")
		for j, cell := range cells {
			cells[j] = visible(cell)
		}
		lines[i] = strings.Join(cells, "\t")
	}
	return lines
}

// visibleJSON escapes what an encoder leaves raw. The value stays the same.
func visibleJSON(encoded []byte) string {
	return spellOut(string(encoded), func(r rune) string { return fmt.Sprintf(`\u%04x`, r) })
}
