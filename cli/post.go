package cli

import (
	"cmp"
	"time"

	"github.com/urfave/cli/v2"

	"kairan/board"
	"kairan/groups/client"
	"kairan/web/api"
)

const (
	boardFlag = "board"
	textHelp  = "Without TEXT, the post is read from stdin, or written in $EDITOR on a terminal."
	// slowPost is how long a post takes before its author is told that it is slow.
	slowPost = 2 * time.Second
)

func postingFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "name", Usage: "sign as `NAME`; a # and all after it is dropped unsent"},
		toggle("sage", "do not bump the thread"),
		durationFlag("timeout", "wait this `TIME` for the post to be confirmed", client.DefaultTimeout),
	}
}

func newCommand() *cli.Command {
	general := string(board.General)
	return &cli.Command{
		Name:      "new",
		ArgsUsage: "TITLE [TEXT]",
		Usage:     "start a thread, and print its BOARD/KEY",
		Description: textHelp + `

Examples:
  kairan new "Tea" "Green or black?"
  kairan new --board games "Go problems" < first-post.txt`,
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: boardFlag, Usage: "start it on this `BOARD`", Value: general, DefaultText: general},
		}, postingFlags()...),
		Action: connected(newThread),
	}
}

func newThread(c *call, client *api.Client) error {
	name, title := board.Name(c.String(boardFlag)), c.arg(0)
	if err := cmp.Or(name.Check(), board.CheckTitle(title)); err != nil {
		return err
	}
	receipt, err := c.compose(func(draft api.Draft, delivery api.Delivery) (api.Receipt, error) {
		return client.NewThread(c.ctx, name, api.ThreadDraft{Title: title, Draft: draft}, delivery)
	})
	if err != nil {
		return err
	}
	err = c.out.result(receipt, "%s", receipt.Thread)
	c.chat("Started, with %s. Reply with: %s", copies(receipt), c.spell("post "+receipt.Thread.String()))
	return err
}

func postCommand() *cli.Command {
	return &cli.Command{
		Name:      "post",
		ArgsUsage: "THREAD [TEXT]",
		Usage:     "reply to a thread",
		Description: threadHelp + "\n" + textHelp + `

Examples:
  kairan post general/1767225600 ">>1 Green."
  kairan post Tea --name Aki --sage < ascii-art.txt
  kairan post Tea -- "--this-is-text"`,
		Flags:  postingFlags(),
		Action: connected(post),
	}
}

func post(c *call, client *api.Client) error {
	thread, err := client.Resolve(c.ctx, c.arg(0))
	if err != nil {
		return err
	}
	receipt, err := c.compose(func(draft api.Draft, delivery api.Delivery) (api.Receipt, error) {
		return client.Post(c.ctx, thread, draft, delivery)
	})
	if err != nil {
		return err
	}
	return c.out.result(receipt, "Posted >>%d in %s (%s)", receipt.Number, receipt.Thread, copies(receipt))
}

func copies(receipt api.Receipt) string { return count(receipt.Copies, "copy", "copies") }

// compose gathers a post from the flags and the text, and sends it.
func (c *call) compose(send func(api.Draft, api.Delivery) (api.Receipt, error)) (receipt api.Receipt, _ error) {
	name, timeout := board.PublicName(c.String("name")), c.duration("timeout")
	if err := board.CheckName(name); err != nil {
		return receipt, err
	}
	err := c.withText(func(text string) (err error) {
		if err := board.CheckText(text); err != nil {
			return err
		}
		notice := time.AfterFunc(slowPost, func() {
			remark("still waiting for the post to be confirmed, for up to %s; `%s` shows why", timeout, c.spell("status"))
		})
		defer notice.Stop()
		receipt, err = send(api.Draft{Text: text, Name: name, Sage: c.Bool("sage")}, api.Delivery{Timeout: timeout})
		return err
	})
	return receipt, err
}
