package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/mattn/go-runewidth"
	"github.com/urfave/cli/v2"

	"kairan/board"
	"kairan/groups/client"
	"kairan/web/api"
)

func outboxCommand() *cli.Command {
	return &cli.Command{
		Name:  "outbox",
		Usage: "list the posts that wait to be sent, or were refused",
		Description: `A post that is not confirmed in time waits here. It is sent, once, by this home's
running peer or else by your next command.

Examples:
  kairan outbox
  kairan outbox show 3fa85f64 | kairan post "Tea, part 2"
  kairan outbox cancel 3fa85f64`,
		Action: onOutbox(listOutbox),
		Subcommands: []*cli.Command{{
			Name:  "list",
			Usage: "list the posts, as `kairan outbox` does",
			Description: `Examples:
  kairan outbox list --json`,
			Action: onOutbox(listOutbox),
		}, {
			Name:  "send",
			Usage: "try the waiting posts now",
			Description: `It exits with 3 if a post still waits, and else with 1 if one was refused.

Examples:
  kairan outbox send --timeout 2m`,
			Flags:  []cli.Flag{durationFlag("timeout", "keep trying for this `TIME`", client.DefaultTimeout)},
			Action: onOutbox(sendOutbox),
		}, {
			Name:      "show",
			ArgsUsage: "ID",
			Usage:     "print a post's text",
			Description: `Examples:
  kairan outbox show 3fa85f64
  kairan outbox show 3fa85f64 | kairan post "Tea, part 2"`,
			Action: onOutbox(showEntry),
		}, {
			Name:      "cancel",
			ArgsUsage: "ID",
			Usage:     "remove a post and its text",
			Description: `A waiting post that has already reached its group may still appear.

Examples:
  kairan outbox cancel 3fa85f64`,
			Action: onOutbox(cancelEntry),
		}},
	}
}

func onOutbox(run func(*call, *api.Client) error) cli.ActionFunc {
	return action(func(c *call) error {
		c.errand = tellOnly
		return c.connect(func(client *api.Client) error { return run(c, client) })
	})
}

func listOutbox(c *call, client *api.Client) error {
	entries, err := client.Outbox(c.ctx)
	if err != nil {
		return err
	}
	if len(entries) == 0 {
		c.advise("The outbox is empty.")
	}
	return table(c.out, entries, []column[api.Entry]{
		{title: "ID", cell: func(e api.Entry) string { return e.ID }},
		{title: "STATE", cell: func(e api.Entry) string { return string(e.State) }},
		{title: "SINCE", cell: func(e api.Entry) string { return e.Saved.Local().Format(minuteLayout) }},
		{title: "TO", cell: destination},
		{title: "TEXT", cell: func(e api.Entry) string { return excerpt(e.Text) }},
		{title: "REASON", cell: func(e api.Entry) string { return e.Reason }},
	})
}

func destination(entry api.Entry) string {
	if entry.Title != "" {
		return fmt.Sprintf("new thread %q", excerpt(entry.Title))
	}
	return entry.Thread.String()
}

func excerpt(text string) string {
	const width = 24
	return runewidth.Truncate(strings.Join(strings.Fields(text), " "), width, "…")
}

func sendOutbox(c *call, client *api.Client) error {
	entries, err := client.SendOutbox(c.ctx, c.duration("timeout"))
	if err != nil {
		return err
	}
	if len(entries) == 0 {
		c.advise("No post is waiting.")
	}
	tally := map[api.State]int{}
	for _, entry := range entries {
		tally[entry.State]++
		switch {
		case c.out.json || entry.State == api.StateSent:
			if err := c.out.result(entry, "%s", sentLine(entry)); err != nil {
				return err
			}
		case entry.State == api.StateRefused:
			c.showRefused(entry)
		default:
			remark("%s (to %s) still waits: %s", entry.ID, destination(entry), entry.Reason)
		}
	}
	switch {
	case tally[api.StateWaiting] > 0:
		return errWaiting
	case tally[api.StateRefused] > 0:
		return board.Errorf(board.ErrDenied, "%s refused", count(tally[api.StateRefused], "post was", "posts were"))
	}
	return nil
}

func showEntry(c *call, client *api.Client) error {
	entry, err := client.OutboxEntry(c.ctx, c.arg(0))
	if err != nil {
		return err
	}
	if c.out.json {
		return c.out.object(entry)
	}
	// The text is the user's own, and in a file or a pipe it must come back whole.
	text := entry.Text
	if isTerminal(os.Stdout) {
		text = strings.Join(visibleLines(text), "\n")
	}
	_, err = fmt.Fprintln(c.out.buffer, text)
	return err
}

func cancelEntry(c *call, client *api.Client) error {
	entry, err := client.Cancel(c.ctx, c.arg(0))
	if err != nil {
		return err
	}
	if entry.State == api.StateWaiting {
		remark("warning: if an earlier try reached its group, the post may still appear")
	}
	return c.out.result(entry, "Cancelled %s (to %s)", entry.ID, destination(entry))
}

func sentLine(entry api.Entry) string {
	return fmt.Sprintf("Sent from the outbox: %s is >>%d in %s", entry.ID, entry.Number, entry.Thread)
}

// showWaiting ends a command whose post was left in the outbox.
func (c *call) showWaiting(entry api.Entry) error {
	remark("The post is not confirmed yet: %s", entry.Reason)
	remark("It waits in the outbox as %s, and will be sent, once, by this home's running peer or else by your next command.", entry.ID)
	remark("hint: there is no need to post it again; to give it up, run `%s`", c.spell("outbox cancel "+entry.ID))
	if c.out.json {
		if err := c.out.object(entry); err != nil {
			return err
		}
	}
	return errWaiting
}

func (c *call) showRefused(entry api.Entry) {
	remark("warning: %s in the outbox (to %s) was refused: %s", entry.ID, destination(entry), entry.Reason)
	hint(entry.Hint)
	remark("hint: its text is kept until you cancel it; print it with `%s`", c.spell("outbox show "+entry.ID))
}
