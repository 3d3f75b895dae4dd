package gateway

import (
	"context"
	"fmt"

	"kairan/board"
	"kairan/board/dat"
	"kairan/web/export"
)

func escaped(text string) []byte { return dat.AppendText(nil, text) }

// menu keeps to the old markup: JDim reads only the children of the first font
// element, and Navi2ch drops a link whose address is in quotes.
func (g *Gateway) menu(ctx context.Context) ([]byte, error) {
	boards, err := g.Reader.Boards(ctx)
	if err != nil {
		return nil, err
	}
	page := fmt.Appendf(nil, "<HTML>\n<HEAD>\n<META http-equiv=\"Content-Type\" content=\"%s\">\n<TITLE>%[2]s</TITLE>\n</HEAD>\n"+
		"<BODY><font size=2>\n<BR><BR><B>%[2]s</B><BR>\n", htmlType, escaped(g.Network))
	for _, b := range boards {
		page = fmt.Appendf(page, "<A HREF=%s%s/>%s</A><br>\n", g.Root(), b.Name, escaped(b.Title))
	}
	return append(page, "</font></BODY>\n</HTML>\n"...), nil
}

func (g *Gateway) boardTitle(ctx context.Context, name board.Name) (string, error) {
	boards, err := g.Reader.Boards(ctx)
	if err != nil {
		return "", err
	}
	found, err := board.Find(boards, name)
	return found.Title, err
}

// subjects counts the line that ends a thread too, or a browser would take its own copy for too long.
func (g *Gateway) subjects(ctx context.Context, name board.Name) ([]byte, error) {
	listing, err := g.Reader.List(ctx, name)
	if err != nil {
		return nil, err
	}
	var list []byte
	for _, t := range listing.Threads {
		lines := t.Posts
		if endingOf(t.Posts, t.MaxPosts, t.Closed) != "" {
			lines++
		}
		list = export.AppendSubject(list, t.Thread.Key, t.Title, lines)
	}
	return list, nil
}

// limits are the last that were heard, if the managers are away.
func (g *Gateway) limits(ctx context.Context, name board.Name) (title string, maxPosts uint32, _ error) {
	title, err := g.boardTitle(ctx, name)
	if err != nil {
		return "", 0, err
	}
	current, err := g.Reader.Settings(ctx)
	if current.MaxPosts != 0 {
		err = nil
	}
	return title, current.MaxPosts, err
}

func (g *Gateway) settings(ctx context.Context, name board.Name) ([]byte, error) {
	// Browsers count bytes, and double BBS_LINE_NUMBER.
	const characterBytes = 2
	title, maxPosts, err := g.limits(ctx, name)
	return fmt.Appendf(nil, `%s@kairan
BBS_TITLE=%s
BBS_NONAME_NAME=%s
BBS_UNICODE=pass
BBS_THREAD_STOP=%d
BBS_LINE_NUMBER=%d
BBS_MESSAGE_COUNT=%d
BBS_SUBJECT_COUNT=%d
BBS_NAME_COUNT=%d
BBS_MAIL_COUNT=%[8]d
`, name, escaped(title), escaped(dat.Nameless), maxPosts, board.MaxTextBytes/2, board.MaxTextBytes,
		board.MaxTitleLength*characterBytes, board.MaxNameLength*characterBytes), err
}

func (g *Gateway) rules(ctx context.Context, name board.Name) ([]byte, error) {
	title, maxPosts, err := g.limits(ctx, name)
	text := fmt.Appendf(nil, "<b>%s</b> (%s)<br>\n", escaped(title), escaped(g.Network))
	for _, rule := range []string{
		fmt.Sprintf("スレッドは%dレスまで、本文は%dバイトまでです。", maxPosts, board.MaxTextBytes),
		"IDは日付や板が変わっても同じです。メール欄は sage だけが伝わります。",
		fmt.Sprintf("A thread takes %d posts of up to %d bytes.", maxPosts, board.MaxTextBytes),
		"Your ID is the same on every day and board. Of the mail field, only sage is passed on.",
	} {
		text = append(dat.AppendText(text, rule), "<br>\n"...)
	}
	return text, err
}
