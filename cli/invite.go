package cli

import (
	"errors"
	"math"
	"strconv"

	"github.com/urfave/cli/v2"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/client"
	"kairan/groups/peer"
	"kairan/web/api"
)

func inviteCommand() *cli.Command {
	return &cli.Command{
		Name:  "invite",
		Usage: "print an invite to this network",
		Description: `Only the owner makes invites. Those who have joined stay when an invite expires.

Examples:
  kairan invite
  kairan invite --uses 1 --expires 24h`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "uses", Usage: "admit only `N` people", DefaultText: "any number"},
			durationFlag("expires", "expire after this `TIME`", client.DefaultInviteLifetime),
		},
		Action: action(invite),
	}
}

func invite(c *call) error {
	terms, people := api.Terms{Expires: c.duration("expires")}, "any number of people"
	if c.IsSet("uses") {
		uses, err := strconv.ParseUint(c.String("uses"), 10, 32)
		if err != nil || uses == 0 {
			return misuse("--uses cannot be %.40q", c.String("uses")).
				withHint("give a number from 1 to %d, or leave the flag out for any number", uint32(math.MaxUint32))
		}
		terms.Uses, people = uint32(uses), count(uint32(uses), "person", "people")
	}
	return c.connect(func(client *api.Client) error {
		made, err := client.Invite(c.ctx, terms)
		if err != nil {
			return err
		}
		err = c.out.result(made, "%s", made.Invite)
		c.chat("This lets in %s for %s.", people, c.String("expires"))
		c.chat("They run `kairan peer --join INVITE` to help host, or `kairan join INVITE` to only read and post.")
		parsed, _ := board.ParseInvite(made.Invite) // it has just been made
		if narrow := peer.InviteAdvice(parsed.Manager.Addresses); narrow != nil {
			c.tell("warning: %s", narrow.Problem)
			remark("hint: %s", narrow.Hint)
		}
		return err
	})
}

func joinCommand() *cli.Command {
	return &cli.Command{
		Name:      "join",
		ArgsUsage: "INVITE",
		Usage:     "join a network to read and post, without running a peer",
		Description: `To help host the network as well, run ` + "`kairan peer`" + ` afterwards.

Examples:
  kairan join kairan1...
  kairan join --home ~/tea-club kairan1...`,
		Action: action(join),
	}
}

func join(c *call) error {
	invite, err := board.ParseInvite(c.arg(0))
	if err != nil {
		return err
	}
	_, err = c.home().Membership()
	wasMember := err == nil
	if err := peer.Join(c.ctx, c.home(), invite, nil); err != nil {
		return err
	}
	if wasMember && c.isRemoved() {
		return groups.ErrRemoved
	}
	membership, err := c.home().Membership()
	if err != nil {
		return err
	}
	err = c.out.result(map[string]string{"network": membership.Name}, "Joined %s", membership.Name)
	c.advise("See the threads with: %s", c.spell("list"))
	return err
}

// isRemoved asks the network, which an old member's joining does not. One that is away says no.
func (c *call) isRemoved() bool {
	return errors.Is(c.connect(func(client *api.Client) error {
		_, _, err := client.Threads(c.ctx, board.General)
		return err
	}), board.ErrRemoved)
}
