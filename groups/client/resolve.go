package client

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"kairan/board"
)

// urlPattern finds the board and key in a page's URL, in an API URL and in a
// 2channel read.cgi link.
var urlPattern = regexp.MustCompile(`^https?://\S*?/([a-z0-9][a-z0-9_-]*)/(?:threads/)?([0-9]{9,10})(?:[/?#]\S*)?$`)

// Resolve finds the thread that a user means by BOARD/KEY, a bare key, a URL or
// a piece of its title, which stands for an open thread before a closed one. If
// the network is away, or slower than the deadline of ctx, it looks among the
// threads that this home has opened.
func (c *Client) Resolve(ctx context.Context, text string) (board.Alias, error) {
	text = strings.TrimSpace(text)
	if alias, err := board.ParseAlias(urlPattern.ReplaceAllString(text, "$1/$2")); err == nil {
		return alias, nil
	}
	if board.CheckTitle(text) != nil {
		return board.Alias{}, board.Errorf(board.ErrInvalid, "%.60q cannot name a thread", text).
			WithHint("give BOARD/KEY as `kairan list` shows it, or a piece of the title")
	}
	query := board.NewQuery(text)
	familiar, deadline := c.memory.familiar(query), c.lookupDeadline()
	if len(familiar) > 0 {
		deadline = c.network.Now()
	}
	listing, err := c.list(ctx, deadline, "", text)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = board.Errorf(board.ErrUnreachable, "the network did not say in time which thread %.60q is", text).
			WithHint("check your connection; `kairan status` shows who is away")
	}
	if len(listing.Threads) == 0 && (transient(err) || errors.Is(err, board.ErrUnreachable) || len(listing.Warnings) > 0) {
		listing.Threads = familiar
	}
	if err != nil && len(listing.Threads) == 0 {
		return board.Alias{}, err
	}
	found := prefer(listing.Threads, func(l Listed) bool { return query.Names(l.Thread.Key, l.Title) })
	found = prefer(found, func(l Listed) bool { return !l.Closed })
	switch len(found) {
	case 0:
		cause := append([]string{fmt.Sprintf("no thread matches %.60q", text)}, listing.Warnings...)
		return board.Alias{}, board.Errorf(board.ErrNotFound, "%s", strings.Join(cause, "; ")).WithHint("`kairan list` shows the threads")
	case 1:
		return found[0].Thread, nil
	default:
		const shown = 5
		var choices []string
		for _, listed := range found[:min(len(found), shown)] {
			choices = append(choices, fmt.Sprintf("%s (%.40s)", listed.Thread, listed.Title))
		}
		return board.Alias{}, board.Errorf(board.ErrAmbiguous, "%d threads match %.60q", len(found), text).
			WithHint("name one, such as %s", strings.Join(choices, ", "))
	}
}

// prefer returns the threads that fit, or all of them if none does.
func prefer(threads []Listed, fits func(Listed) bool) []Listed {
	if !slices.ContainsFunc(threads, fits) {
		return threads
	}
	return slices.DeleteFunc(threads, func(l Listed) bool { return !fits(l) })
}
