package cli

import (
	"errors"

	"github.com/urfave/cli/v2"

	"kairan/board"
	"kairan/web/api"
)

func modCommand() *cli.Command {
	return &cli.Command{
		Name:  "mod",
		Usage: "moderate threads",
		Description: `Examples:
  kairan mod close general/1767225600`,
		Subcommands: []*cli.Command{{
			Name:      "close",
			ArgsUsage: "THREAD",
			Usage:     "have a thread take no more posts",
			Description: `It can still be read. Only the owner may close a thread, and it cannot be undone,
but the owner can carry it on in another with ` + "`kairan next`" + `.
` + threadHelp + `

Examples:
  kairan mod close general/1767225600
  kairan mod close Tea`,
			Action: action(closeThread),
		}},
	}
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
