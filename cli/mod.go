package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"kairan/board"
	"kairan/web/api"
)

func modCommand() *cli.Command {
	return &cli.Command{
		Name:  "mod",
		Usage: "delete, close, pin and ban",
		Description: `Anyone may delete their own posts and read the log. The rest is for the owner, and
for the moderators whom the owner appoints.

Examples:
  kairan mod delete Tea 7
  kairan mod ban ID:97iH6VQeO --purge
  kairan mod log`,
		Subcommands: slices.Concat([]*cli.Command{{
			Name:      "delete",
			ArgsUsage: "THREAD N",
			Usage:     "delete a post: your own, or as a moderator anyone's",
			Description: `The post keeps its number, time and ID, and loses its name and text for good.
` + threadHelp + `

Examples:
  kairan mod delete general/1767225600 7`,
			Action: action(deletePost),
		},
			threadCommand(board.ActDeleteThread, "delete a thread's title and all its posts", "It leaves the list and takes no more posts. This cannot be undone."),
			{
				Name:      "close",
				ArgsUsage: "THREAD",
				Usage:     "have a thread take no more posts",
				Description: `It can still be read. Closing cannot be undone, but the owner can carry the thread
on in another with ` + "`kairan next`" + `.
` + threadHelp + `

Examples:
  kairan mod close general/1767225600
  kairan mod close Tea`,
				Action: action(closeThread),
			},
			threadCommand(board.ActPin, "keep a thread at the top of the list", "Pinned threads come first, last bumped first."),
			threadCommand(board.ActUnpin, "let a pinned thread sink again", "It goes back to where its last bump puts it."),
		}, memberCommands(), []*cli.Command{{
			Name:  "log",
			Usage: "list every act of moderation, oldest first",
			Description: `Each act's signatures are checked as it is read.

Examples:
  kairan mod log
  kairan mod log --json | jq 'select(.act == "ban")'`,
			Action: connected(listActs),
		}}),
	}
}

func threadCommand(kind board.ActKind, usage, details string) *cli.Command {
	return &cli.Command{
		Name:        string(kind),
		ArgsUsage:   "THREAD",
		Usage:       usage,
		Description: fmt.Sprintf("%s\n%s\n\nExamples:\n  kairan mod %s general/1767225600", details, threadHelp, kind),
		Action:      action(func(c *call) error { return c.moderateThread(api.Order{Act: kind}) }),
	}
}

func deletePost(c *call) error {
	number, err := strconv.ParseUint(strings.TrimPrefix(c.arg(1), ">>"), 10, 32)
	if err != nil || number == 0 {
		return misuse("%.40q is not a post's number", c.arg(1)).withHint("give one number, as `kairan read` shows it; `kairan mod delete-thread` deletes them all")
	}
	return c.moderateThread(api.Order{Act: board.ActDelete, Number: board.Number(number)})
}

func (c *call) moderateThread(order api.Order) (err error) {
	if order.Thread, err = c.resolve(c.arg(0)); err == nil {
		_, err = c.moderate(order)
	}
	return err
}

// moderate gives an order, and prints what has become of it.
func (c *call) moderate(order api.Order) (outcome api.Outcome, _ error) {
	err := c.connect(func(client *api.Client) (err error) {
		outcome, err = client.Moderate(c.ctx, order)
		return err
	})
	if err != nil {
		return outcome, err
	}
	if outcome.Lagging > 0 {
		remark("warning: %s not confirmed it yet; there is no need to repeat it", count(outcome.Lagging, "server has", "servers have"))
	}
	if outcome.Earlier {
		return outcome, c.out.result(outcome, "Nothing to do: ID:%s %s on %s", outcome.By, outcome.Words, outcome.Time.Local().Format(minuteLayout))
	}
	return outcome, c.out.result(outcome, "%s", strings.ToUpper(outcome.Words[:1])+outcome.Words[1:])
}

func listActs(c *call, client *api.Client) error {
	acts, err := client.Acts(c.ctx)
	if err != nil {
		return err
	}
	if len(acts) == 0 {
		c.advise("Nothing has been moderated.")
	}
	return table(c.out, acts, []column[api.Act]{
		{title: "TIME", cell: func(a api.Act) string { return a.Time.Local().Format(minuteLayout) }},
		{title: "BY", cell: func(a api.Act) string { return "ID:" + a.By }},
		{title: "ACT", cell: func(a api.Act) string { return a.Words }},
	})
}

func closeThread(c *call) error {
	thread, err := c.resolve(c.arg(0))
	if err != nil {
		return err
	}
	var closing api.Closing
	err = c.commit("the closing", func(client *api.Client) (err error) {
		closing, err = client.CloseThread(c.ctx, thread)
		return err
	})
	if errors.Is(err, board.ErrUnconfirmed) {
		return board.Explain(err).WithHint("closing it again does no harm: %s", c.spell("mod close "+thread.String()))
	} else if err != nil {
		return err
	}
	return c.out.result(closing, "Closed %s after %s", closing.Thread, count(closing.Posts, "post", "posts"))
}
