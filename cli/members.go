package cli

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"kairan/board"
	"kairan/web/api"
)

// The commands that act on people and their invites.

const (
	authorHelp = "AUTHOR is the ID that `kairan read` shows beside a post, with or without \"ID:\"."
	revokeFlag = "revoke"
)

func revokeToo() cli.Flag { return toggle(revokeFlag, "also revoke the invite that they joined by") }

func memberCommands() []*cli.Command {
	return []*cli.Command{{
		Name:      "ban",
		ArgsUsage: "AUTHOR",
		Usage:     "stop an author from posting",
		Description: `They can still read. With --purge, all their posts and the titles of their threads
are deleted too, in every group and for good; other people's replies stay.
` + authorHelp + `

Examples:
  kairan mod ban ID:97iH6VQeO
  kairan mod ban 97iH6VQeO --purge --revoke`,
		Flags: []cli.Flag{toggle("purge", "also delete all that they have written"), revokeToo()},
		Action: action(func(c *call) error {
			if c.Bool("purge") {
				return c.exclude(board.ActPurge)
			}
			return c.exclude(board.ActBan)
		}),
	},
		authorCommand(board.ActUnban, "let a banned author post again", "What a purge has deleted does not come back."),
		authorCommand(board.ActAppoint, "make an author a moderator", "Only the owner may. A moderator can use every `mod` command but this and `dismiss`."),
		authorCommand(board.ActDismiss, "take a moderator's rights away", "Only the owner may. What they have done stays done."),
		{
			Name:  "invites",
			Usage: "list the invites, and how many have joined by each",
			Description: `Examples:
  kairan mod invites`,
			Action: connected(listInvites),
		}, {
			Name:      "revoke",
			ArgsUsage: "INVITE",
			Usage:     "have an invite let nobody else in",
			Description: `INVITE is the invite itself, or its ID as ` + "`kairan mod invites`" + ` shows it. Those who
have joined by it stay.

Examples:
  kairan mod revoke 86dcf291feb3`,
			Action: action(func(c *call) error {
				_, err := c.moderate(api.Order{Act: board.ActRevoke, Invite: c.arg(0)})
				return err
			}),
		}}
}

func authorCommand(kind board.ActKind, usage, details string) *cli.Command {
	return &cli.Command{
		Name:        string(kind),
		ArgsUsage:   "AUTHOR",
		Usage:       usage,
		Description: fmt.Sprintf("%s\n%s\n\nExamples:\n  kairan mod %s ID:97iH6VQeO", details, authorHelp, kind),
		Action: action(func(c *call) error {
			_, err := c.moderate(api.Order{Act: kind, Author: c.arg(0)})
			return err
		}),
	}
}

func removeCommand() *cli.Command {
	return &cli.Command{
		Name:      "remove",
		ArgsUsage: "MEMBER",
		Usage:     "put an author and their peer out of the network, for good",
		Description: `No server answers them any more, and their peer is replaced in its group. Their
posts stay, and so does whatever their peer has stored. MEMBER is an author's ID, or
a peer's ID as ` + "`kairan status`" + ` shows it.

Examples:
  kairan admin remove ID:97iH6VQeO
  kairan admin remove 4kPq9xTz --revoke`,
		Flags:  []cli.Flag{revokeToo()},
		Action: action(func(c *call) error { return c.exclude(board.ActRemove) }),
	}
}

// exclude bans or removes, and sees to the invite by which the author could come back.
func (c *call) exclude(kind board.ActKind) error {
	outcome, err := c.moderate(api.Order{Act: kind, Author: c.arg(0)})
	switch {
	case err != nil:
	case outcome.OpenInvite == "" && c.Bool(revokeFlag):
		c.advise("They joined by no invite that is known to be open.")
	case c.Bool(revokeFlag):
		_, err = c.moderate(api.Order{Act: board.ActRevoke, Invite: outcome.OpenInvite})
	case outcome.OpenInvite != "":
		c.advise("hint: their invite is still open, so they can come back under a new ID; to revoke it, run `%s`", c.spell("mod revoke "+outcome.OpenInvite))
	}
	return err
}

func listInvites(c *call, client *api.Client) error {
	invites, err := client.Invites(c.ctx)
	if err != nil {
		return err
	}
	if len(invites) == 0 {
		c.advise("No invites yet. The owner makes one with `kairan invite`.")
	}
	joined := func(i api.InviteStatus) string {
		if i.Uses == 0 {
			return fmt.Sprint(i.Joined)
		}
		return fmt.Sprintf("%d of %d", i.Joined, i.Uses)
	}
	return table(c.out, invites, []column[api.InviteStatus]{
		{title: "ID", cell: func(i api.InviteStatus) string { return i.ID }},
		{title: "STATE", cell: func(i api.InviteStatus) string { return string(i.State) }},
		{title: "JOINED", cell: joined, right: true},
		{title: "EXPIRES", cell: func(i api.InviteStatus) string { return i.Expires.Local().Format(minuteLayout) }},
	})
}
