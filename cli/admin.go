package cli

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"kairan/board"
	"kairan/web/api"
)

func adminCommand() *cli.Command {
	return &cli.Command{
		Name:  "admin",
		Usage: "the owner's tools",
		Description: `Examples:
  kairan admin set replicas 5
  kairan admin add-board games "Board games"
  kairan admin split 1`,
		Subcommands: []*cli.Command{{
			Name:      "set",
			ArgsUsage: "[KEY VALUE]",
			Usage:     "change a setting, or show them all",
			Description: `Examples:
  kairan admin set
  kairan admin set max-posts 500`,
			Action: action(set),
		}, {
			Name:      "add-board",
			ArgsUsage: "NAME [TITLE]",
			Usage:     "add a board",
			Description: `NAME stands in thread names and URLs, so it has only a-z, 0-9, - and _,
and starts with a letter or a digit.

Examples:
  kairan admin add-board games
  kairan admin add-board tea "お茶"`,
			Action: connected(addBoard),
		}, splitCommand(), mergeCommand(), moveCommand(), {
			Name:      "recover",
			ArgsUsage: "GROUP",
			Usage:     "give up a silent group, and continue its threads elsewhere",
			Description: `Each thread is closed where the archive's copy ends, and a new thread carries it
on. This cannot be undone, so use it only when no member will be back soon. If it
is cut short, run it again.

Examples:
  kairan admin recover 2`,
			Action: action(recoverGroup),
		}, addManagerCommand(), removeManagerCommand(), removeCommand(), eraseCommand(), backupCommand(), restoreCommand()},
	}
}

func set(c *call) error {
	if c.NArg() == 1 {
		return misuse("VALUE is missing").withHint("usage: kairan admin set KEY VALUE; with neither, it shows the settings")
	}
	return c.connect(func(client *api.Client) error {
		if c.NArg() == 0 {
			return showSettings(c, client)
		}
		setting, err := client.Set(c.ctx, api.Change{Key: c.arg(0), Value: c.arg(1)})
		if err != nil {
			return err
		}
		return c.out.result(setting, "%s is now %s", setting.Key, setting.Value)
	})
}

func showSettings(c *call, client *api.Client) error {
	settings, err := client.Settings(c.ctx)
	if err != nil {
		return err
	}
	return table(c.out, settings, []column[api.Setting]{
		{title: "KEY", cell: func(s api.Setting) string { return s.Key }},
		{title: "VALUE", cell: func(s api.Setting) string { return s.Value }, right: true},
		{title: "MEANING", cell: func(s api.Setting) string { return s.Meaning }},
	})
}

func addBoard(c *call, client *api.Client) error {
	added, err := client.AddBoard(c.ctx, api.Board{Name: board.Name(c.arg(0)), Title: c.arg(1)})
	if err != nil {
		return err
	}
	return c.out.result(added, "Added the board %s", added.Name)
}

// group reads the argument that is a group's number.
func (c *call) group(index int) (board.GroupID, error) {
	group, err := api.ParseGroup(c.arg(index))
	if err != nil {
		return 0, misused(err)
	}
	return group, nil
}

func recoverGroup(c *call) error {
	group, err := c.group(0)
	if err != nil {
		return err
	}
	continued := map[board.Alias]bool{}
	show := func(next api.Continuation) error {
		if continued[next.Closed] {
			return nil // a recovery that is taken up again starts from its beginning
		}
		continued[next.Closed] = true
		return c.out.result(next, "%s goes on as %s  %s", next.Closed, next.Thread, cmp.Or(next.Title, deletedTitle))
	}
	if err := c.connect(func(client *api.Client) error { return client.Recover(c.ctx, group, show) }); err != nil {
		return err
	}
	c.advise("Group %d is closed, with %s continued.", group, count(len(continued), "thread", "threads"))
	return nil
}
