package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"kairan/board"
	"kairan/web/api"
)

const reshapeHelp = "Posting and reading go on meanwhile. Once it has begun, the manager sees it\nthrough, even after Ctrl-C or a crash."

func splitCommand() *cli.Command {
	return &cli.Command{
		Name:      "split",
		ArgsUsage: "GROUP",
		Usage:     "replace a group by two that share its load",
		Description: `Its members and as many idle volunteers are dealt out to two new groups. The
manager does this by itself to a group that stays over split-load.
` + reshapeHelp + `

Examples:
  kairan admin split 1`,
		Action: action(split),
	}
}

func split(c *call) error {
	group, err := c.group(0)
	if err != nil {
		return err
	}
	done, err := c.reshape(func(client *api.Client, each func(api.Progress) error) error { return client.Split(c.ctx, group, each) })
	if err != nil {
		return err
	}
	return c.out.result(done, "Split group %d into groups %s (%s)", done.From, strings.Join(texts(done.To), " and "), moved(done))
}

func mergeCommand() *cli.Command {
	return &cli.Command{
		Name:      "merge",
		ArgsUsage: "GROUP GROUP",
		Usage:     "move the second group's threads into the first",
		Description: `The second group ends, and its members become idle.
` + reshapeHelp + `

Examples:
  kairan admin merge 2 3`,
		Action: action(merge),
	}
}

func merge(c *call) error {
	into, err := c.group(0)
	if err != nil {
		return err
	}
	from, err := c.group(1)
	if err != nil {
		return err
	}
	done, err := c.reshape(func(client *api.Client, each func(api.Progress) error) error {
		return client.Merge(c.ctx, into, from, each)
	})
	if err != nil {
		return err
	}
	return c.out.result(done, "Merged group %d into group %d (%s)", from, into, moved(done))
}

func moveCommand() *cli.Command {
	return &cli.Command{
		Name:      "move",
		ArgsUsage: "THREAD GROUP",
		Usage:     "move a thread to another group",
		Description: threadHelp + "\n" + reshapeHelp + `

Examples:
  kairan admin move general/1767225600 2`,
		Action: action(move),
	}
}

func move(c *call) error {
	to, err := c.group(1)
	if err != nil {
		return err
	}
	thread, err := c.resolve(c.arg(0))
	if err != nil {
		return err
	}
	done, err := c.reshape(func(client *api.Client, each func(api.Progress) error) error {
		return client.Move(c.ctx, thread, to, each)
	})
	if err != nil {
		return err
	} else if done.From == to {
		return c.out.result(done, "%s is in group %d already", thread, to)
	}
	return c.out.result(done, "Moved %s from group %d to group %d", thread, done.From, to)
}

func moved(p api.Progress) string { return count(p.Moved, "thread", "threads") + " moved" }

func describe(p api.Progress) string {
	news := fmt.Sprintf("%s, %d to go", moved(p), p.Left)
	if p.Waiting != "" {
		news += "; waiting for " + p.Waiting
	}
	return news
}

// reshape tells of a split, merge or move as it goes, and returns how it ended.
// It asks only once, since a second request would be a second plan.
func (c *call) reshape(run func(*api.Client, func(api.Progress) error) error) (last api.Progress, _ error) {
	told := ""
	err := c.connect(func(client *api.Client) error {
		err := run(client, func(p api.Progress) error {
			if last = p; !p.Finished && describe(p) != told {
				told = describe(p)
				c.advise("%s", told)
			}
			return nil
		})
		if errors.Is(err, context.Canceled) {
			err = errors.New("interrupted")
		} else if !errors.Is(err, api.ErrPeerGone) {
			return err
		}
		return board.Errorf(board.ErrUnconfirmed, "%v; if it had begun, the manager will see it through", err).
			WithHint("`%s` shows how far it is", c.spell("status"))
	})
	return last, err
}
