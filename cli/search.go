package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"kairan/board"
	"kairan/web/api"
)

func searchCommand() *cli.Command {
	return &cli.Command{
		Name:      "search",
		ArgsUsage: "WORDS...",
		Usage:     "find threads and posts that have all of some words",
		Description: `Case and width make no difference, and a word may be part of a longer one, or
a single character. Double quotes keep a phrase together. Titles come first,
and then posts, from the threads that were posted to last.

Examples:
  kairan search green tea
  kairan search '"green tea"' --board general
  kairan search 猫 --limit 1000 --json`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: boardFlag, Usage: "search only `BOARD`"},
			&cli.IntFlag{Name: "limit", Value: board.DefaultFinds, Usage: fmt.Sprintf("show at most `N` posts, up to %d", board.MaxFinds)},
		},
		Action: action(search),
	}
}

func search(c *call) error {
	words := strings.Join(c.Args().Slice(), " ")
	if _, err := board.ParseSearch(words, c.Int("limit")); err != nil {
		return misused(err)
	}
	var finds api.Finds
	err := c.connect(func(client *api.Client) (err error) {
		finds, err = client.Search(c.ctx, board.Name(c.String(boardFlag)), words, c.Int("limit"))
		return err
	})
	if err != nil {
		return err
	}
	for _, warning := range finds.Warnings {
		remark("warning: %s", warning)
	}
	if err := showFinds(c.out, finds.Posts); err != nil {
		return err
	}
	if len(finds.Posts) == 0 {
		c.advise("Nothing has all of those words.")
	} else if finds.More {
		c.tell("More than these %d match; add a word, or raise --limit.", len(finds.Posts))
	}
	return nil
}

func showFinds(out *output, finds []api.Find) (err error) {
	for i, find := range finds {
		if out.json {
			err = cmp.Or(err, out.object(find))
			continue
		}
		if i == 0 || find.Thread != finds[i-1].Thread {
			if i > 0 {
				out.line("")
			}
			out.heading("%s  %s", find.Thread, cmp.Or(find.Title, deletedTitle))
		}
		err = cmp.Or(err, showPost(out, find.Post))
	}
	return err
}
