package dat

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	"kairan/board"
)

var (
	author = board.KeyFromSeed(board.Seed{1})
	moment = time.Date(2026, 1, 1, 18, 4, 5, 678e6, time.UTC)
)

func postOf(number board.Number, content board.Content) *board.Post {
	return &board.Post{Author: author.Author(), Number: number, Time: moment, Content: content}
}

func shown(t *testing.T, line []byte) string {
	t.Helper()
	text, bad := CP932.decode(line)
	if bad >= 0 {
		t.Fatalf("%q is not CP932", line)
	}
	return text
}

func TestAppendPost(t *testing.T) {
	stamp := "2026/01/02(金) 03:04:05.67 ID:" + author.Author().String()
	for want, post := range map[string]*board.Post{
		"名無しさん<><>" + stamp + "<> 一 <br>  two <>a&lt;&gt;b\n":                        postOf(1, board.Content{Text: "一\n two"}),
		"n </b>◆ZnBI2EKkq. <b><>sage<>" + stamp + "<> &gt;&gt;1 <>\n":                postOf(2, board.Content{Text: ">>1", Name: "n", Trip: "ZnBI2EKkq.", TripDeed: board.Seal{1}, Sage: true}),
		" </b>◇ZnBI2EKkq. <b><><>" + stamp + "<> &#128512;&#12316;～&#13;&#150; <>\n": postOf(2, board.Content{Text: "😀〜～\r\u0096", Name: "◇ZnBI2EKkq."}),
		"&lt;&gt;&#10;<><>" + stamp + "<> &amp;amp;&lt;br&gt; <>\n":                  postOf(2, board.Content{Text: "&amp;<br>", Name: "<>\n"}),
		"あぼーん<>あぼーん<>あぼーん<>あぼーん<>a&lt;&gt;b\n":                                       postOf(1, board.Content{Logged: &board.Logged{Deleted: true}}),
		"<>a@b<>09/01/13 10:07 ID:a&#32;b BE:1-2<> x <>\n":                           postOf(2, board.Content{Text: "x", Logged: &board.Logged{Mail: "a@b", Date: "09/01/13 10:07 BE:1-2", ID: "a b"}}),
		"<><>" + strings.Repeat(" ", 30) + "<>  <>\n":                                postOf(2, board.Content{Logged: &board.Logged{}}),
	} {
		if got := shown(t, AppendPost(nil, post, "a<>b")); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}

func TestADeletionKeepsTheLength(t *testing.T) {
	for _, content := range []board.Content{{Logged: &board.Logged{}}, {Text: "x", Name: "n"}, {Text: strings.Repeat("長", 999)}} {
		length := len(AppendPost(nil, postOf(1, content), "題"))
		if line := Pad(appendDeleted([]byte("before"), "題"), len("before")+length); len(line) != len("before")+length {
			t.Errorf("%q stands in for %d bytes", line, length)
		}
	}
}

// Browsers keep offsets, so a new release of the tables must not change a byte.
func TestEveryCharacterIsWrittenAsEverAndComesBack(t *testing.T) {
	var all []rune
	for r := range rune(0x10100) {
		all = append(all, r)
	}
	written := AppendText(nil, string(all))
	if got := fmt.Sprintf("%.8x", sha256.Sum256(written)); got != "f558375967576d17" {
		t.Errorf("the characters hash to %s", got)
	}
	if unescape(shown(t, written)) != string(all) {
		t.Error("some character does not come back")
	}
}

func TestForms(t *testing.T) {
	for value, want := range map[string]string{
		"\x82\xa0\r\n\xfb\xfc":                        "あ\n髙",
		"&#128512;&#x1F600;&#55357;&#56832;":          "😀😀😀",
		"&hearts;&amp;lt;&#150;":                      "♥&lt;\u0096",
		"?a&copy=1&copyx;&#12 &#55357;&#1114112;&;&#": "?a&copy=1&copyx;&#12 &#55357;&#1114112;&;&#",
	} {
		if got, err := FormText(value, CP932); got != want || err != nil {
			t.Errorf("%q gives %q, %v", value, got, err)
		}
	}
	if got, _ := FormName("&#9829;&lt;#&lt;&#9829;", UTF8); got != "♥<#&lt;&#9829;" {
		t.Errorf("the name is %q", got)
	}
	for _, encoding := range []Encoding{CP932, EUCJP, UTF8} {
		if _, err := FormText("a\xe3", encoding); err == nil {
			t.Errorf("half a character passes as %s", encoding)
		}
	}
}
