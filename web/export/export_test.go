package export

import (
	"html"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/board/dat"
	"kairan/web/api"
)

var tea = board.Alias{Board: board.General, Key: 1767225600}

func TestADatHasTheLinesThatAGatewayServes(t *testing.T) {
	thread, want := Thread{Alias: tea, Heading: api.Heading{Title: "お茶 <>"}}, []byte(nil)
	for i, content := range []board.Content{
		{Text: " a\n", Name: "名"},
		{Text: "b", Name: "Aki", Sage: true, Trip: "ZnBI2EKkq."},
		{Text: "c", Logged: &board.Logged{Mail: "age", Date: "昔 BE:1-2", ID: "???"}},
		{Logged: &board.Logged{Deleted: true}},
	} {
		post := &board.Post{Number: board.Number(i + 1), Time: time.UnixMilli(1767225600678), Content: content}
		thread.Posts, want = append(thread.Posts, api.PostOf(tea, post)), dat.AppendPost(want, post, thread.Heading.Title)
	}
	assert.Equal(t, string(want), string(thread.Dat()))
}

// textOf renders a post of a thread of 30.
func textOf(text string) string {
	thread := Thread{Heading: api.Heading{Posts: 30}}
	for number := range board.Number(30) {
		thread.Posts = append(thread.Posts, api.Post{Number: number + 1})
	}
	p := Site{}.begin("")
	p.Reset()
	p.text(thread, text)
	return p.String()
}

func TestLinks(t *testing.T) {
	for text, want := range map[string]string{
		">>12 so":                   `<a href="#12">&gt;&gt;12</a> so`,
		"＞＞１２－１４です":                 `<a href="#12">＞＞１２－１４</a>です`,
		">>1,3-5，7":                 `<a href="#1">&gt;&gt;1</a>,<a href="#3">3-5</a>，<a href="#7">7</a>`,
		">>>2":                      `&gt;<a href="#2">&gt;&gt;2</a>`,
		">>31 >>0 >>99999999999":    `&gt;&gt;31 &gt;&gt;0 &gt;&gt;99999999999`,
		"(https://a.example/?b&c).": `(<a href="https://a.example/?b&amp;c">https://a.example/?b&amp;c</a>).`,
		`http://a.example/b_(c)"x`:  `<a href="http://a.example/b_(c)">http://a.example/b_(c)</a>&#34;x`,
		"javascript:x http://":      "javascript:x http://",
		"\x1b[2J\u202e\u009b\r\n":   "␛[2J\ufffd\ufffd\n",
	} {
		assert.Equal(t, want, textOf(text))
	}
}

func TestASiteLinksItsThreadsAndWrapsProse(t *testing.T) {
	site := Site{Link: func(thread board.Alias, _ board.Range) string { return map[board.Alias]string{tea: "tea.html"}[thread] }}
	assert.Contains(t, string(site.ThreadPage(Thread{Posts: []api.Post{{Text: "See:\n  general/1767225600, general/1767225601\n  http://localhost:1/#/general/1767225600/2"}}})),
		`<div class="text prose">See:
  <a href="tea.html">general/1767225600</a>, general/1767225601
  <a href="tea.html#2">http://localhost:1/#/general/1767225600/2</a></div>`)
}

func TestNoFieldIsMarkup(t *testing.T) {
	const attack = `"><script>`
	thread := Thread{Alias: tea, Heading: api.Heading{Title: attack, Posts: 1}, Posts: []api.Post{
		{Number: 1, Name: attack, Author: attack, Text: attack, Mail: attack, Date: attack, Imported: true},
	}}
	pages := string(Site{}.ThreadPage(thread)) + string(Site{}.IndexPage(attack, []api.Thread{{Title: attack}}))
	assert.NotContains(t, pages, "<script")
	assert.Equal(t, 10, strings.Count(pages, "&lt;script&gt;"))
}

var linkTags = regexp.MustCompile(`<a href="(?:#\d+|https?://[^"<>\s]+)">|</a>`)

func FuzzText(f *testing.F) {
	f.Add(">>1,2-3 ＞４ http://a.example/(b)) <i>&amp;\x00\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "")
		written := linkTags.ReplaceAllString(textOf(text), "")
		require.False(t, strings.ContainsAny(written, `<>"`), written)
		require.False(t, strings.ContainsFunc(written, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }))
		require.Equal(t, html.UnescapeString(escape(text)), html.UnescapeString(written), "links add and drop no text")
	})
}
