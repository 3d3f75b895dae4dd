package gateway

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"golang.org/x/text/width"

	"kairan/board"
	"kairan/board/dat"
	"kairan/groups/home"
)

// A browser asks only for the bytes beyond those that it has, and JDim cannot be
// told to start again. So a line keeps the length with which it was first served,
// whatever becomes of its post or of the code that writes it.

const (
	// endingBytes leaves room for a post, which takes the line over if the thread grows after all.
	endingBytes = 2048
	// cutMark ends a post that is longer than its line.
	cutMark = "…\n（省略されました。全文は read.cgi で読めます）"
	// emptyLine is the least that is a line.
	emptyLine = "<><><><>\n"
)

// A thread is what one read has found.
type thread struct {
	state
	posts []board.Post
}

// A state is what a read of any one post tells of its thread.
type state struct {
	count  board.Number
	title  string // empty once it is deleted
	ending home.Ending
}

// endingOf gives no line to a thread that is longer than the limit. It is a log
// with its own last line, or else the limit has been lowered, perhaps not for good.
func endingOf(count, maxPosts board.Number, closed bool) home.Ending {
	switch {
	case count == maxPosts:
		return home.EndsFull
	case closed && count < maxPosts:
		return home.EndsClosed
	default:
		return ""
	}
}

// layOut writes a thread's .dat in the shape that has been served, and returns
// its new shape. Only a change of that raises the time.
func layOut(t thread, old home.Served, now int64) ([]byte, home.Served, error) {
	if id := t.posts[0].Thread.String(); old.Thread != id { // after a restore, a key may have been given out again
		old = home.Served{Thread: id, Modified: old.Modified}
	}
	postsServed := len(old.Lengths)
	if old.Ending != "" {
		postsServed--
	}
	if len(t.posts) < postsServed {
		return nil, old, board.Errorf(board.ErrBusy, "the network shows %d of the %d posts that this gateway has served", len(t.posts), postsServed).
			WithHint("`kairan status` shows who is away")
	}
	l := layout{old: old, Served: home.Served{Thread: old.Thread, Modified: old.Modified, Untitled: old.Untitled || t.title == "", Ending: t.ending}}
	title := t.title
	if l.Untitled {
		title = dat.Marker
	}
	for i := range t.posts {
		l.addPost(&t.posts[i], title)
		title = ""
	}
	if len(t.posts) == postsServed {
		l.Ending = cmp.Or(old.Ending, t.ending)
	}
	if l.Ending != "" {
		l.add(endingPost(l.Ending, t.count), "", endingBytes)
	}
	if len(l.Lengths) != len(old.Lengths) || l.Ending != old.Ending || l.Untitled != old.Untitled || len(l.Deleted) != len(old.Deleted) {
		l.Modified = max(now, old.Modified+1) // or a second change in one second would hide behind a 304
	}
	return l.bytes, l.Served, nil
}

// A layout is a .dat being written, and its shape so far.
type layout struct {
	home.Served
	old   home.Served
	bytes []byte
}

func (l *layout) addPost(post *board.Post, title string) {
	// A member that has not heard of a deletion does not bring the text back.
	if _, known := slices.BinarySearch(l.old.Deleted, post.Number); known || post.IsDeleted() {
		l.Deleted = append(l.Deleted, post.Number)
		post = deletedPost(post.Number)
	}
	l.add(post, title, 0)
}

// add writes the next line. If it is a new one, it gets at least so many bytes.
func (l *layout) add(post *board.Post, title string, least int) {
	start := len(l.bytes)
	l.bytes = dat.AppendPost(l.bytes, post, title)
	length := max(len(l.bytes)-start, least)
	if at := len(l.Lengths); at < len(l.old.Lengths) {
		length = l.old.Lengths[at]
	}
	if len(l.bytes)-start > length {
		l.bytes = append(l.bytes[:start], shortened(*post, title, length)...)
	}
	l.bytes = dat.Pad(l.bytes, start+length)
	l.Lengths = append(l.Lengths, length)
}

// shortened returns as much of a post as fits in a line.
func shortened(post board.Post, title string, length int) []byte {
	if title == dat.Marker { // it may be longer than the title that it replaces
		title = ""
		if line := dat.AppendPost(nil, &post, title); len(line) <= length {
			return line
		}
	}
	text := post.Text
	cut := func(at int) []byte {
		post.Text = strings.ToValidUTF8(text[:at], "") + cutMark
		return dat.AppendPost(nil, &post, title)
	}
	if tooLong := sort.Search(len(text)+1, func(at int) bool { return len(cut(at)) > length }); tooLong > 0 {
		return cut(tooLong - 1)
	}
	post.Text = "…"
	for _, title := range []string{title, ""} {
		if line := dat.AppendPost(nil, &post, title); len(line) <= length {
			return line
		}
	}
	return []byte(emptyLine)
}

func deletedPost(number board.Number) *board.Post {
	return &board.Post{Number: number, Content: board.Content{Logged: &board.Logged{Deleted: true}}}
}

// endingPost says nothing that could change, such as where the thread goes on.
func endingPost(ending home.Ending, count board.Number) *board.Post {
	content := board.Content{Name: "停止しました", Text: "このスレッドは閉じられました。もう書けません。", Logged: &board.Logged{Mail: "停止", Date: "停止"}}
	if ending == home.EndsFull {
		content = board.Content{
			Name:   width.Widen.String(fmt.Sprint(count + 1)),
			Text:   width.Widen.String(fmt.Sprintf("このスレッドは%dレスに達しました。", count)) + "\n続きは次のスレッドでどうぞ。",
			Logged: &board.Logged{Date: fmt.Sprintf("Over %d Thread", count)},
		}
	}
	return &board.Post{Number: count + 1, Content: content}
}
