package cli

import (
	"cmp"
	"fmt"

	"github.com/urfave/cli/v2"

	"kairan/board"
	"kairan/web/api"
)

// minuteLayout writes a time in a table.
const minuteLayout = "2006/01/02 15:04"

func boardsCommand() *cli.Command {
	return &cli.Command{
		Name:  "boards",
		Usage: "list the boards",
		Description: `Examples:
  kairan boards
  kairan boards --json`,
		Action: connected(boards),
	}
}

func boards(c *call, client *api.Client) error {
	boards, err := client.Boards(c.ctx)
	if err != nil {
		return err
	}
	return table(c.out, boards, []column[api.Board]{
		{title: "BOARD", cell: func(b api.Board) string { return string(b.Name) }},
		{title: "TITLE", cell: func(b api.Board) string { return b.Title }},
	})
}

func listCommand() *cli.Command {
	return &cli.Command{
		Name:      "list",
		ArgsUsage: "[BOARD]",
		Usage:     "list threads, last bumped first",
		Description: `Without BOARD it lists the threads of every board.

Examples:
  kairan list
  kairan list general --json`,
		Action: connected(list),
	}
}

func list(c *call, client *api.Client) error {
	name := board.Name(c.arg(0))
	threads, warnings, err := client.Threads(c.ctx, name)
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		remark("warning: %s", warning)
	}
	if len(threads)+len(warnings) == 0 {
		command := "new TITLE TEXT"
		if name != "" {
			command += " --board " + string(name)
		}
		c.advise("No threads yet. Start one with: %s", c.spell(command))
	}
	return table(c.out, threads, []column[api.Thread]{
		{title: "THREAD", cell: func(t api.Thread) string { return t.Thread.String() }},
		{title: "TITLE", cell: func(t api.Thread) string { return cmp.Or(t.Title, deletedTitle) }},
		{title: "POSTS", cell: func(t api.Thread) string { return fmt.Sprint(t.Posts) }, right: true},
		{title: "LAST POST", cell: lastPost},
	})
}

// lastPost carries the marks of a pinned or closed thread, which a title could fake.
func lastPost(thread api.Thread) string {
	when := thread.Updated.Local().Format(minuteLayout)
	if thread.Pinned {
		when += "  pinned"
	}
	if thread.Closed {
		return when + "  closed"
	}
	return when
}
