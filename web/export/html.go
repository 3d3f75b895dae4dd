package export

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html"
	"strings"
	"sync"
	"time"

	"kairan/board"
	"kairan/board/dat"
	"kairan/web/api"
)

//go:embed style.css
var style string

// Policy is a content security policy under which a page has its style, and can neither run nor load anything.
var Policy = sync.OnceValue(func() string {
	digest := sha256.Sum256([]byte(strings.ReplaceAll(style, "\r\n", "\n"))) // as a browser reads it
	return fmt.Sprintf("default-src 'none'; style-src 'sha256-%s'; base-uri 'none'; form-action 'none'", base64.StdEncoding.EncodeToString(digest[:]))
})

// A Site is a set of pages that link to one another. The zero Site is one page in UTF-8.
type Site struct {
	// Charset is what the pages say that they are in. They come as UTF-8, for the caller to convert.
	Charset dat.Encoding
	Index   string // the address of the board's index, if it has one
	// Link returns the address of some posts of a thread, or nothing if they have none. It may be nil.
	Link func(board.Alias, board.Range) string
}

// A page is HTML being written.
type page struct {
	Site
	bytes.Buffer
}

func (s Site) begin(title string) *page {
	if s.Charset == "" {
		s.Charset = dat.UTF8
	}
	if s.Link == nil {
		s.Link = func(board.Alias, board.Range) string { return "" }
	}
	p := &page{Site: s}
	fmt.Fprintf(p, `<!DOCTYPE html>
<html lang="ja">
<head>
<meta charset="%s">
<meta http-equiv="Content-Security-Policy" content="%s">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s</title>
<style>%s</style>
</head>
<body>
<h1>%[3]s</h1>
`, s.Charset, Policy(), escape(title), style)
	return p
}

func (p *page) end() []byte {
	p.WriteString("</body>\n</html>\n")
	return p.Bytes()
}

// link writes just the words if there is no address.
func (p *page) link(address, words string) {
	if address == "" {
		p.WriteString(escape(words))
		return
	}
	fmt.Fprintf(p, `<a href="%s">%s</a>`, html.EscapeString(address), escape(words))
}

func (p *page) mark(shown bool, word string) {
	if shown {
		fmt.Fprintf(p, ` <span class="mark">%s</span>`, word)
	}
}

// IndexPage lists a board's threads.
func (s Site) IndexPage(title string, threads []api.Thread) []byte {
	p := s.begin(title)
	p.WriteString("<table>\n<tr lang=\"en\"><th>Thread</th><th>Posts</th><th>Last post (JST)</th></tr>\n")
	for _, t := range threads {
		p.WriteString("<tr><td><bdi>")
		p.link(p.Link(t.Thread, board.Range{}), shownTitle(t.Title))
		p.WriteString("</bdi>")
		p.mark(t.Pinned, "pinned")
		p.mark(t.Closed, "closed")
		fmt.Fprintf(p, "</td><td>%d</td><td>%s</td></tr>\n", t.Posts, t.Updated.In(dat.Japan).Format("2006/01/02 15:04"))
	}
	p.WriteString("</table>\n")
	return p.end()
}

// ThreadPage shows a thread's posts. Each has its number as its fragment.
func (s Site) ThreadPage(t Thread) []byte {
	p := s.begin(shownTitle(t.Heading.Title))
	fmt.Fprintf(p, `<p class="about" lang="en">%s · posts: %d · times in JST`, t.Alias, t.Heading.Posts)
	p.mark(t.Heading.Closed, "closed")
	p.mark(t.Heading.Stale, "may lack the newest posts")
	p.WriteString("</p>\n")
	p.navigation(t)
	for _, post := range t.Posts {
		p.post(t, post)
	}
	return p.end()
}

func (p *page) navigation(t Thread) {
	p.WriteString(`<nav lang="en">`)
	item := func(shown bool, address, words string) {
		if shown {
			p.WriteString("<span>")
			p.link(address, words)
			p.WriteString("</span> ")
		}
	}
	whole, newest := p.Link(t.Alias, board.Range{}), p.Link(t.Alias, board.Range{Last: 50})
	previous, next := t.Heading.Previous, t.Heading.Next
	item(p.Index != "", p.Index, "All threads")
	item(len(t.Posts) < int(t.Heading.Posts), whole, "All posts")
	item(newest != "", newest, "Last 50")
	item(previous != board.Alias{}, p.Link(previous, board.Range{}), "Continues "+previous.String())
	item(next != board.Alias{}, p.Link(next, board.Range{}), "Goes on as "+next.String())
	p.WriteString("</nav>\n")
}

func (p *page) post(t Thread, post api.Post) {
	fmt.Fprintf(p, `<article id="%[1]d"><header><a href="#%[1]d">%[1]d</a> `, post.Number)
	if post.Deleted {
		p.WriteString(dat.Marker)
		p.mark(true, "deleted")
		p.WriteString("</header></article>\n")
		return
	}
	shown := asLogged(post)
	fmt.Fprintf(p, `<bdi class="name">%s</bdi>`, escape(cmp.Or(post.Name, dat.Nameless)))
	if shown.Logged.Mail != "" {
		fmt.Fprintf(p, " [<bdi>%s</bdi>]", escape(shown.Logged.Mail))
	}
	fmt.Fprintf(p, ` <time datetime="%s">%s</time>`, post.Time.UTC().Format(time.RFC3339), escape(shown.Logged.Date))
	if post.Author != "" {
		p.WriteString(" ID:" + escape(post.Author))
	}
	p.mark(post.Imported, "imported")
	fmt.Fprintf(p, `</header><div class="text %s">`, shapeOf(post.Text))
	p.text(t, post.Text)
	p.WriteString("</div></article>\n")
}
