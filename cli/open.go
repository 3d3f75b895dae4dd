package cli

import (
	"cmp"
	"errors"
	"time"

	"github.com/pkg/browser"
	"github.com/urfave/cli/v2"

	"kairan/groups/peer"
	"kairan/web"
	"kairan/web/api"
)

// launchPatience is how long a launcher has to fail. Some run for as long as the browser does.
const launchPatience = 2 * time.Second

func openCommand() *cli.Command {
	return &cli.Command{
		Name:      "open",
		ArgsUsage: "[THREAD]",
		Usage:     "open the board in your browser",
		Description: `It also prints a link, which signs in one other browser. If the home's peer is not
running, this command serves the page itself, until Ctrl-C.
` + threadHelp + `

Examples:
  kairan open
  kairan open Tea
  kairan open --no-browser`,
		Flags:  []cli.Flag{toggle("no-browser", "only print the link")},
		Action: action(open),
	}
}

func open(c *call) (err error) {
	var wanted api.LinkRequest
	if c.NArg() > 0 {
		if wanted.Thread, err = c.resolve(c.arg(0)); err != nil {
			return err
		}
	}
	running, err := c.runningPeer()
	if err != nil {
		return err
	}
	if running != nil {
		return c.showPage(wanted, func(wanted api.LinkRequest) (api.Link, error) { return running.Link(c.ctx, wanted) })
	}
	c.disconnect()
	c.link = nil
	return c.servePage(wanted)
}

// servePage visits the network for a browser. It takes the home's usual port,
// since the browser keeps drafts and marks by port.
func (c *call) servePage(wanted api.LinkRequest) (err error) {
	h := c.home()
	visitor, err := peer.Visit(h)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, visitor.Close()) }()
	token, tokenErr := h.Token()
	options, err := h.Options()
	if err := cmp.Or(tokenErr, err); err != nil {
		return err
	}
	usual := options.HTTP
	listener, err := listen(web.APIDoor, "", &options.HTTP, remark)
	if err != nil {
		return err
	}
	server := web.Serve(listener, visitor, h.Owner, token)
	defer func() { err = errors.Join(err, server.Close()) }()
	if options.HTTP != usual {
		if err := h.SaveOptions(options); err != nil {
			return err
		}
	}
	visitor.Deliver()
	if err := c.showPage(wanted, func(wanted api.LinkRequest) (api.Link, error) { return server.Link(wanted), nil }); err != nil {
		return err
	}
	c.advise("No peer is running on this home, so this command serves the page. Leave it running; Ctrl-C stops it.")
	if isOnlyManager(visitor) {
		remark("warning: this home's peer is the only manager, so new threads, and those that it holds, wait for it")
		remark("hint: press Ctrl-C, and run `%s`", c.spell("peer"))
	}
	<-c.ctx.Done()
	return nil
}

// showPage prints one link, and gives the browser another.
func (c *call) showPage(wanted api.LinkRequest, makeLink func(api.LinkRequest) (api.Link, error)) error {
	printed, err := makeLink(wanted)
	if err != nil {
		return err
	}
	if err := cmp.Or(c.out.result(printed, "%s", printed.Page), c.out.flush()); err != nil || c.Bool("no-browser") {
		return err
	}
	wanted.Launch = true
	launched, err := makeLink(wanted)
	if err != nil {
		return err
	}
	if err := launch(launched.Page); err != nil {
		remark("warning: cannot start a browser: %v", err)
		remark("hint: open the link in one yourself")
	}
	return nil
}

func launch(url string) error {
	browser.Stdout, browser.Stderr = nil, nil // a browser would hold our pipes open, and chatter into them
	ended := make(chan error, 1)
	go func() { ended <- browser.OpenURL(url) }()
	select {
	case err := <-ended:
		return err
	case <-time.After(launchPatience):
		return nil
	}
}
