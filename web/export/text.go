package export

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"strings"
	"unicode"

	"kairan/board"
	"kairan/web/api"
)

// escape makes text safe in a page, and on a terminal that prints the page.
func escape(text string) string {
	return html.EscapeString(strings.Map(func(r rune) rune {
		const pictures = '␀' // Unicode has one for each C0 control
		switch {
		case r == '\n' || r == '\t':
			return r
		case r < ' ':
			return pictures + r
		case unicode.IsControl(r) || (r >= '\u061c' && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)):
			return unicode.ReplacementChar
		default:
			return r
		}
	}, strings.ReplaceAll(text, "\r\n", "\n")))
}

// text writes a post's text, with its links.
func (p *page) text(t Thread, text string) {
	for _, found := range tokenize(text) {
		switch {
		case found.ranges != nil:
			p.anchor(t, found)
		case found.thread != board.Alias{}:
			address := p.Link(found.thread, board.Range{})
			if address != "" && found.number != "" {
				address += "#" + found.number
			}
			p.link(address, found.text)
		default:
			p.link(found.href, found.text)
		}
	}
}

// anchor gives each range a link of its own, since a page without scripts has no previews.
func (p *page) anchor(t Thread, anchor token) {
	rest := anchor.text
	for i, written := range strings.FieldsFunc(rest, func(r rune) bool { return r == ',' || r == '，' }) {
		comma, after, _ := strings.Cut(rest, written)
		p.WriteString(comma)
		p.link(p.addressOf(t, anchor.ranges[i]), written)
		rest = after
	}
}

// addressOf returns where some posts are, if they exist.
func (p *page) addressOf(t Thread, posts board.Range) string {
	if posts.From == 0 || posts.From > t.Heading.Posts {
		return ""
	}
	if _, shown := slices.BinarySearchFunc(t.Posts, posts.From, func(p api.Post, n board.Number) int { return cmp.Compare(p.Number, n) }); shown {
		return fmt.Sprint("#", posts.From)
	}
	return p.Link(t.Alias, posts)
}
