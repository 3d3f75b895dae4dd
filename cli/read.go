package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/urfave/cli/v2"

	"kairan/board"
	"kairan/web/api"
)

// nameless is 2channel's name for whoever gives none.
const nameless = "名無しさん"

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
			&cli.StringFlag{Name: "from", Usage: "ask only the member whose ID is, or ends in, `PEER`"},
		},
		Action: action(read),
	}
}

func read(c *call) error {
	posts, err := board.ParseRange(c.arg(1))
	if err != nil {
		return misused(err)
	}
	options := api.ReadOptions{Range: posts, Follow: c.Bool("follow"), Fresh: c.Bool("fresh"), From: c.String("from")}
	err = c.connect(func(client *api.Client) error { return showThread(c, client, options) })
	if options.Follow && errors.Is(err, context.Canceled) {
		return nil // Ctrl-C is how following ends
	}
	return err
}

func showThread(c *call, client *api.Client, options api.ReadOptions) error {
	thread, err := client.Resolve(c.ctx, c.arg(0))
	if err != nil {
		return err
	}
	pushed := func() error {
		if options.Follow {
			return c.out.flush()
		}
		return nil
	}
	return client.Read(c.ctx, thread, options,
		func(heading api.Heading) error { showHeading(c.out, thread, heading); return pushed() },
		func(post api.Post) error { return cmp.Or(showPost(c.out, post), pushed()) })
}

func showHeading(out *output, thread board.Alias, heading api.Heading) {
	if heading.Stale {
		remark("warning: the member that answered has lost touch with its group, so there may be newer posts")
	}
	if !out.json {
		out.heading("%s  %s (%s)", thread, heading.Title, count(heading.Posts, "post", "posts"))
	}
}

func showPost(out *output, post api.Post) error {
	if out.json {
		return out.object(post)
	}
	name := cmp.Or(post.Name, nameless)
	if post.Sage {
		name += " [sage]"
	}
	out.line("")
	out.heading("%d : %s : %s ID:%s", post.Number, name, post.Time.Local().Format("2006/01/02(Mon) 15:04:05"), post.Author)
	out.quote(post.Text)
	return nil
}
