package api

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"kairan/board"
)

// Status describes the peer and its network.
func (c *Client) Status(ctx context.Context) (Status, error) {
	return one[Status](ctx, c, request{path: "/status"})
}

// Boards lists the boards.
func (c *Client) Boards(ctx context.Context) ([]Board, error) {
	return all[Board](ctx, c, request{path: "/boards"})
}

// AddBoard adds a board. Only the owner may.
func (c *Client) AddBoard(ctx context.Context, added Board) (Board, error) {
	return one[Board](ctx, c, request{path: "/boards", body: added})
}

// Threads lists a board's threads, or every board's if name is empty, last
// bumped first. The warnings say what may be missing or out of date.
func (c *Client) Threads(ctx context.Context, name board.Name) (threads []Thread, warnings []string, err error) {
	path := "/threads"
	if name != "" {
		if path, err = threadsPath(name); err != nil {
			return nil, nil, err
		}
	}
	threads, header, err := allWithHeader[Thread](ctx, c, request{path: path})
	return threads, warningsIn(header), err
}

func warningsIn(header http.Header) (warnings []string) {
	for _, warning := range header.Values(HeaderWarning) {
		warnings = append(warnings, unescape(warning))
	}
	return warnings
}

// Resolve finds the thread that a key, a page URL or a piece of a title names.
// The timeout, unless it is 0, bounds the wait for the network.
func (c *Client) Resolve(ctx context.Context, text string, timeout Duration) (board.Alias, error) {
	r := request{path: "/resolve"}.within(timeout)
	r.query.Set("thread", text)
	match, err := one[Match](ctx, c, r)
	return match.Thread, err
}

// A Delivery says how a post is to be sent.
type Delivery struct {
	Key     string   // makes a retry safe; empty for none
	Timeout Duration // how long the peer keeps trying before it leaves the post in the outbox
	// Typed is when a person began the post, if one did. Whatever its key, it is
	// then the same post as one in the outbox with the same thread and content.
	Typed time.Time
}

// NewThread starts a thread. It fails with [Waiting] if that has to wait.
func (c *Client) NewThread(ctx context.Context, name board.Name, draft ThreadDraft, delivery Delivery) (Receipt, error) {
	path, err := threadsPath(name)
	if err != nil {
		return Receipt{}, err
	}
	return c.deliver(ctx, request{path: path, body: draft}, delivery)
}

// Post replies to a thread. It fails with [Waiting] if the reply has to wait.
func (c *Client) Post(ctx context.Context, thread board.Alias, draft Draft, delivery Delivery) (Receipt, error) {
	return c.deliver(ctx, request{path: postsPath(thread), body: draft}, delivery)
}

func (c *Client) deliver(ctx context.Context, post request, delivery Delivery) (Receipt, error) {
	post = post.within(delivery.Timeout)
	post.key = delivery.Key
	if !delivery.Typed.IsZero() {
		post.query.Set("typed", delivery.Typed.UTC().Format(time.RFC3339Nano))
	}
	return one[Receipt](ctx, c, post)
}

// ReadOptions say which posts to read, and how.
type ReadOptions struct {
	Range  board.Range
	Follow bool   // wait for new posts
	Fresh  bool   // confirm with the whole ring that none is missing
	From   string // the member to ask: its peer ID, or the end of it
}

// Read passes the thread's heading to begin, and then each post to each as it
// arrives. Following a thread that is or becomes closed ends with [board.ErrClosed].
func (c *Client) Read(ctx context.Context, thread board.Alias, options ReadOptions, begin func(Heading) error, each func(Post) error) error {
	response, err := c.send(ctx, request{path: postsPath(thread), query: url.Values{
		"range":  {options.Range.String()},
		"follow": {strconv.FormatBool(options.Follow)},
		"fresh":  {strconv.FormatBool(options.Fresh)},
		"from":   {options.From},
	}})
	if err != nil {
		return err
	}
	defer response.Close()
	if err := begin(headingOf(response.header)); err != nil {
		return err
	}
	return readLines(response, each)
}

// Settings lists the network's settings.
func (c *Client) Settings(ctx context.Context) ([]Setting, error) {
	return all[Setting](ctx, c, request{path: "/settings"})
}

// Set changes a setting. Only the owner may.
func (c *Client) Set(ctx context.Context, change Change) (Setting, error) {
	return one[Setting](ctx, c, request{path: "/settings", body: change})
}

// Invite makes an invite. Only the owner may.
func (c *Client) Invite(ctx context.Context, terms Terms) (Invite, error) {
	return one[Invite](ctx, c, request{path: "/invites", body: terms})
}

func threadsPath(name board.Name) (string, error) {
	return fmt.Sprintf("/boards/%s/threads", name), name.Check()
}

func threadPath(thread board.Alias) string {
	return fmt.Sprintf("/boards/%s/threads/%d", thread.Board, thread.Key)
}

func postsPath(thread board.Alias) string { return threadPath(thread) + "/posts" }

func headingOf(header http.Header) Heading {
	posts, _ := strconv.ParseUint(header.Get(HeaderPosts), 10, 32) // the peer wrote a number
	next, _ := board.ParseAlias(header.Get(HeaderNext))            // most threads have none
	previous, _ := board.ParseAlias(header.Get(HeaderPrevious))
	return Heading{
		Title:    unescape(header.Get(HeaderTitle)),
		Posts:    board.Number(posts),
		Stale:    header.Get(HeaderStale) == "true",
		Archive:  header.Get(HeaderArchive) == "true",
		Closed:   header.Get(HeaderClosed) == "true",
		Deleted:  header.Get(HeaderDeleted) == "true",
		Next:     next,
		Previous: previous,
	}
}

func unescape(value string) string {
	text, _ := url.PathUnescape(value) // the peer escaped it
	return text
}
