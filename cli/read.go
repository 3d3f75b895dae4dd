package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/urfave/cli/v2"

	"kairan/board"
	"kairan/board/dat"
	"kairan/web/api"
)

// deletedTitle is shown for a title that has been deleted.
const deletedTitle = "[deleted]"

// followPause is how long a follower rests before it looks for the network again.
const followPause = 250 * time.Millisecond

const threadHelp = "THREAD is BOARD/KEY, a bare KEY, a page's URL or a unique piece of the title."

func readCommand() *cli.Command {
	return &cli.Command{
		Name:      "read",
		ArgsUsage: "THREAD [RANGE]",
		Usage:     "read a thread",
		Description: threadHelp + `
RANGE is 7, 5-20, 100-, -9, or l50 for the last 50.

Examples:
  kairan read general/1767225600
  kairan read Tea l10 --follow
  kairan read Tea 5-20 --json | jq -r .text`,
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "follow", Aliases: []string{"f"}, Usage: "go on printing posts as they arrive", DisableDefaultText: true},
			toggle("fresh", "check with the whole group that no confirmed post is missing"),
			&cli.StringFlag{Name: "from", Usage: "ask only the member, or the manager with an archive, whose ID is or ends in `PEER`"},
		},
		Action: action(read),
	}
}

func read(c *call) error {
	posts, err := board.ParseRange(c.arg(1))
	if err != nil {
		return misused(err)
	}
	thread, err := c.resolve(c.arg(0))
	if err == nil {
		r := &reader{call: c, thread: thread}
		r.options = api.ReadOptions{Range: posts, Follow: c.Bool("follow"), Fresh: c.Bool("fresh"), From: c.String("from")}
		err = r.run()
	}
	if c.Bool("follow") && errors.Is(err, context.Canceled) {
		return nil // Ctrl-C is how following ends
	}
	return err
}

func (c *call) resolve(text string) (thread board.Alias, err error) {
	err = c.connect(func(client *api.Client) error {
		thread, err = client.Resolve(c.ctx, text, c.timeLeft())
		return err
	})
	return thread, err
}

// A reader shows a thread. It narrows its range as it goes, so that a read which
// is cut off can be taken up again without a gap or a repeat.
type reader struct {
	*call
	thread  board.Alias
	options api.ReadOptions
	begun   bool
	closed  bool // the user has been told so
}

func (r *reader) run() error {
	for {
		err := r.connect(r.readOn)
		if r.begun && r.options.Follow && errors.Is(err, board.ErrClosed) {
			if !r.closed {
				remark("%v; %s", err, board.Explain(err).Hint)
			}
			return nil
		}
		// A follower outwaits a network that went away with this home's peer.
		if !r.begun || !r.options.Follow || !isAway(err) {
			return err
		}
		if err := board.Sleep(r.ctx, followPause); err != nil {
			return err
		}
	}
}

func (r *reader) readOn(client *api.Client) error {
	if rest := r.options.Range; r.begun && rest.To != 0 && rest.From > rest.To {
		return nil
	}
	return client.Read(r.ctx, r.thread, r.options, r.begin, func(post api.Post) error {
		r.options.Range.From = post.Number + 1
		return cmp.Or(showPost(r.out, post), r.push())
	})
}

func (r *reader) begin(heading api.Heading) error {
	if r.begun {
		return nil
	}
	first, last := r.options.Range.Within(heading.Posts)
	if r.options.Follow {
		last = r.options.Range.To
	}
	r.begun, r.options.Range = true, board.Range{From: first, To: last}

	if heading.Previous != (board.Alias{}) {
		remark("This thread continues %s.", heading.Previous)
	}
	switch r.closed = heading.Closed; {
	case heading.Deleted:
		remark("This thread has been deleted.")
	case heading.Closed:
		remark("%s", closedNotice(heading))
	case heading.Archive:
		remark("warning: this is from the archive, which may lack the newest posts")
	case heading.Stale:
		remark("warning: the member that answered has lost touch with its group, so there may be newer posts")
	}
	if !r.out.json {
		r.out.heading("%s  %s (%s)", r.thread, cmp.Or(heading.Title, deletedTitle), count(heading.Posts, "post", "posts"))
	}
	return r.push()
}

func closedNotice(heading api.Heading) string {
	notice := "This thread is closed."
	if heading.Archive {
		notice = "This thread is closed, and is read from the archive."
	}
	if heading.Next != (board.Alias{}) {
		notice += " It goes on as " + heading.Next.String() + "."
	}
	return notice
}

func (r *reader) push() error {
	if r.options.Follow {
		return r.out.flush()
	}
	return nil
}

func showPost(out *output, post api.Post) error {
	if out.json {
		return out.object(post)
	}
	name := cmp.Or(post.Name, dat.Nameless)
	if post.Sage {
		name += " [sage]"
	}
	// The mark comes last, where no name can fake it.
	mark := ""
	if post.Deleted {
		name, mark = dat.Marker, " [deleted]"
	}
	if post.Imported {
		mark += " [imported]"
	}
	id := ""
	if post.Author != "" {
		id = " ID:" + post.Author
	}
	out.line("")
	out.heading("%d : %s : %s%s%s", post.Number, name, post.Time.Local().Format("2006/01/02(Mon) 15:04:05"), id, mark)
	if !post.Deleted {
		out.quote(post.Text)
	}
	return nil
}
