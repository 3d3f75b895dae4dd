package dat

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"kairan/board"
)

// Nameless is 2channel's name for whoever gives none.
const Nameless = "名無しさん"

// Marker stands in each field of a deleted post.
const Marker = "あぼーん"

const (
	separator = "<>"
	// markerBytes is the length of a deletion line before its title.
	markerBytes = 4 * (8 + len(separator))
)

// Japan is the zone of every date in a log.
var Japan = time.FixedZone("JST", 9*60*60)

// AppendPost appends a post's line, with its LF. The title goes on line 1 only.
// No line is shorter than the one that stands for it once it is deleted.
func AppendPost(dst []byte, post *board.Post, title string) []byte {
	if post.Number != 1 {
		title = ""
	}
	if post.IsDeleted() {
		return appendDeleted(dst, title)
	}
	by, mail, date := post.Byline(), "", ""
	if logged := post.Logged; logged != nil {
		mail, date = logged.Mail, logged.Date
	} else if by.Name, date = cmp.Or(by.Name, Nameless), FormatDate(by.Time); post.Sage {
		mail = "sage"
	}
	start := len(dst)
	dst = append(appendName(dst, by.Name), separator...)
	dst = append(AppendField(dst, mail), separator...)
	dst = appendDate(dst, date, by.ID)
	dateEnd := len(dst)
	dst = append(appendBody(append(dst, separator...), post.Text), separator...)
	dst = padAt(dst, dateEnd, markerBytes-(len(dst)-start))
	return append(AppendField(dst, title), '\n')
}

func appendDeleted(dst []byte, title string) []byte {
	for range 4 {
		dst = append(AppendText(dst, Marker), separator...)
	}
	return append(AppendField(dst, title), '\n')
}

// Pad adds spaces after the text of the last line, until the lines have at least that length.
func Pad(lines []byte, length int) []byte {
	return padAt(lines, bytes.LastIndex(lines, []byte(separator)), length-len(lines))
}

// padAt inserts so many spaces, if that is any.
func padAt(lines []byte, at, spaces int) []byte {
	return slices.Insert(lines, at, bytes.Repeat([]byte(" "), max(spaces, 0))...)
}

// FormatDate writes a time as 2channel does: 2026/01/02(金) 03:04:05.67.
func FormatDate(t time.Time) string {
	const weekdays, width = "日月火水木金土", len("日")
	t = t.In(Japan)
	return t.Format("2006/01/02(") + weekdays[width*int(t.Weekday()):][:width] + t.Format(") 15:04:05.00")
}

var tripPattern = regexp.MustCompile(`(?:^| )([◆◇](?:[0-9A-Za-z./]{8,12}|\?\?\?))$`)

// appendName takes a trip out of bold type, which is how browsers know it.
func appendName(dst []byte, name string) []byte {
	if !strings.ContainsAny(name, "◆◇") {
		return AppendField(dst, name)
	}
	found := tripPattern.FindStringSubmatchIndex(name)
	if found == nil || (found[0] == 0 && found[2] > 0) { // a lone space before it would be lost
		return AppendField(dst, name)
	}
	dst = append(AppendField(dst, name[:found[0]]), " </b>"...)
	return append(AppendText(dst, name[found[2]:]), " <b>"...)
}

// appendDate puts the ID in its customary place, before a "BE:" field.
func appendDate(dst []byte, date, id string) []byte {
	written := bytes.ReplaceAll(AppendField(nil, date), []byte("ID:"), []byte("ID&#58;"))
	if id == "" {
		return append(dst, written...)
	}
	at := bytes.Index(written, []byte(" BE:"))
	if at < 0 {
		at = len(written)
	}
	dst = append(append(dst, written[:at]...), " ID:"...)
	dst = append(dst, bytes.ReplaceAll(AppendText(nil, id), []byte(" "), []byte("&#32;"))...)
	return append(dst, written[at:]...)
}

// appendBody pads each line with a space on both sides, as 2channel does.
func appendBody(dst []byte, text string) []byte {
	for more := true; more; {
		var line string
		line, text, more = strings.Cut(text, "\n")
		if dst = append(AppendText(append(dst, ' '), line), ' '); more {
			dst = append(dst, "<br>"...)
		}
	}
	return dst
}
