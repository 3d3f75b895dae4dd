package export

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/text/width"

	"kairan/board"
)

// This file finds the anchors, links and ASCII art in a post's text, as the page's
// markup.js does. The tests hold both to web/testdata/markup.json.

const (
	rangeSyntax = `[0-9０-９]{1,5}(?:[-－−‐ー〜～][0-9０-９]{1,5})?`
	aliasSyntax = `[a-z0-9][a-z0-9_-]{0,31}/[1-9][0-9]{8,9}`
	inkSyntax   = `[^\s\p{Z}]`
)

// In the patterns of tokens, the first group is the token, and what follows it only looks ahead.
var patterns = sync.OnceValue(func() (p struct{ anchor, number, page, url, thread, mixedSpaces, strokes, figure, columns *regexp.Regexp }) {
	p.anchor = regexp.MustCompile(`^((?:[>＞]{2}|≫)` + rangeSyntax + `(?:[,，]` + rangeSyntax + `){0,19})(?:$|[^0-9０-９])`)
	p.number = regexp.MustCompile(`[0-9０-９]+`)
	// Everyone's page has a port of its own, so a link to one names just the thread.
	p.page = regexp.MustCompile(`^(http://(?:127\.0\.0\.1|localhost|\[::1\]):[0-9]+/#/(` + aliasSyntax + `)(?:/([0-9]{1,5}))?)(?:$|[^0-9])`)
	// Japanese runs on straight after an address, so it is part of one only as an article's name or a value.
	p.url = regexp.MustCompile(`^h?ttps?://(?:(?:/wiki/|=)[^\x00-\xbf\p{Z}、。「」（）]{1,200}|[!#-;=?-\[\]_a-z|~])+`)
	p.thread = regexp.MustCompile(`^(` + aliasSyntax + `)(?:$|[^\w/])`)

	p.mixedSpaces = regexp.MustCompile(`　 | 　`)
	p.strokes = regexp.MustCompile(inkSyntax + `　{2,}` + inkSyntax + `|　{2}[^\s\p{Z}\p{L}\p{N}「『・※]|[＿￣]{2}|[∧Λ][＿_ ]?[∧Λ]`)
	p.figure = regexp.MustCompile(`[∧Λ][＿_][∧Λ]|[＿￣]{4}`)
	p.columns = regexp.MustCompile(`^ {2,}[^\s\p{Z}\p{L}\p{N}*•-]|[{};]$|` + inkSyntax + ` {3,}` + inkSyntax + `|[_\-=─]{2}[+|/\\┐┘]|^ ?[|/\\(│].*[|/\\)│]$`)
	return p
})

// A token is a piece of text, and one thing or none that it points at.
type token struct {
	text   string
	ranges []board.Range // of an anchor, with commas between them in the text
	href   string
	thread board.Alias
	number string // of a post in that thread, if it names one
}

// tokenize returns tokens that together spell the text.
func tokenize(text string) (tokens []token) {
	end, before := 0, ' '
	for at, r := range text {
		if at >= end {
			if found := tokenAt(before, text[at:]); found.text != "" {
				tokens, end = append(tokens, token{text: text[end:at]}, found), at+len(found.text)
			}
		}
		before = r
	}
	return append(tokens, token{text: text[end:]})
}

// tokenAt returns the token that text starts with, if one may follow the character before it.
func tokenAt(before rune, text string) token {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	starts := func(prefix string) bool { return strings.HasPrefix(text, prefix) }
	if starts(">") || starts("＞") || starts("≫") {
		return anchorAt(text)
	}
	if starts("http") || starts("ttp") {
		if found := patterns().page.FindStringSubmatch(text); found != nil {
			return threadToken(found[1], found[2], found[3])
		} else if !strings.ContainsRune(letters, before) {
			if found := patterns().url.FindString(text); found != "" {
				return urlToken(found)
			}
		}
	}
	if text[0] <= 'z' && !strings.ContainsRune(letters+"0123456789_/-", before) {
		if found := patterns().thread.FindStringSubmatch(text); found != nil {
			return threadToken(found[1], found[1], "")
		}
	}
	return token{}
}

func anchorAt(text string) (anchor token) {
	found := patterns().anchor.FindStringSubmatch(text)
	if found == nil {
		return anchor
	}
	anchor.text = found[1]
	for written := range strings.SplitSeq(width.Narrow.String(anchor.text), ",") {
		var ends []board.Number
		for _, digits := range patterns().number.FindAllString(written, 2) {
			number, _ := strconv.Atoi(digits) // the pattern has checked it
			ends = append(ends, board.Number(number))
		}
		anchor.ranges = append(anchor.ranges, board.Range{From: slices.Min(ends), To: slices.Max(ends)})
	}
	return anchor
}

func threadToken(text, alias, number string) token {
	thread, _ := board.ParseAlias(alias) // the pattern has checked it
	return token{text: text, thread: thread, number: number}
}

// urlToken leaves a sentence its punctuation, and a URL its own brackets.
func urlToken(url string) token {
	const punctuation = ".,;:!?'|"
	unopened := strings.Count(url, ")") - strings.Count(url, "(")
	for url = strings.TrimRight(url, punctuation); unopened > 0 && strings.HasSuffix(url, ")"); unopened-- {
		url = strings.TrimRight(url[:len(url)-1], punctuation)
	}
	if _, place, _ := strings.Cut(url, "://"); place == "" {
		return token{text: url}
	}
	return token{text: url, href: "h" + strings.TrimPrefix(url, "h")} // 2channel's custom drops the h
}

// A shape is how a text is to be set, and the name of its class.
type shape string

const (
	prose shape = "prose"
	aa    shape = "aa"    // art that is drawn for MS PGothic
	fixed shape = "fixed" // art or code that needs columns
)

func shapeOf(text string) shape {
	const maxLines = 200
	lines := strings.SplitN(text, "\n", maxLines+1)
	if len(lines) < 2 {
		return prose
	}
	// The patterns are slow, and each needs something that most lines lack.
	lines = slices.DeleteFunc(lines[:min(len(lines), maxLines)], func(line string) bool {
		return !strings.Contains(line, "  ") && !strings.ContainsAny(line, `　＿￣∧Λ{};+|/\)│┐┘`)
	})
	matching := func(pattern *regexp.Regexp) (count int) {
		for _, line := range lines {
			if pattern.MatchString(line) {
				count++
			}
		}
		return count
	}
	switch p := patterns(); {
	case matching(p.mixedSpaces) >= 2 || matching(p.strokes) >= 2 || matching(p.figure) >= 1:
		return aa
	case matching(p.columns) >= 2:
		return fixed
	default:
		return prose
	}
}
