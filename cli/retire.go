package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"kairan/board"
	"kairan/groups/peer"
	"kairan/web"
	"kairan/web/api"
)

const retirementPoll = 200 * time.Millisecond

func retireCommand() *cli.Command {
	return &cli.Command{
		Name:  "retire",
		Usage: "stop serving, and wipe the threads that this home holds for others",
		Description: `Nothing is deleted until the manager says that others hold it. A running peer
goes on as with --no-serve; a stopped one is run for as long as it takes. You keep
your ID, and can still read and post. ` + "`kairan peer --no-serve=false`" + ` serves again.

Examples:
  kairan retire
  kairan retire --timeout 1h`,
		Flags:  []cli.Flag{durationFlag("timeout", "give up after this `TIME`", 10*time.Minute)},
		Action: action(retire),
	}
}

func retire(c *call) error {
	stored, err := peer.Decline(c.home())
	if err != nil {
		return err
	}
	client, err := c.runningPeer()
	switch {
	case err != nil:
		return err
	case client != nil:
		return c.awaitWiping(client)
	case stored:
		return c.withOwnPeer(c.awaitWiping)
	default:
		return c.out.result(api.Retirement{Wiped: true}, "This home holds no threads for others, and no longer offers to.")
	}
}

// withOwnPeer runs the home's peer, with its saved options, for one job.
func (c *call) withOwnPeer(job func(*api.Client) error) (err error) {
	options, err := c.home().Options()
	if err != nil {
		return err
	}
	s, err := claimStation(c.home(), options)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, s.close()) }()
	if s.api, _, err = web.APIDoor.Listen("", options.HTTP); err != nil {
		return err
	}
	if err := s.start(slog.New(slog.DiscardHandler)); err != nil {
		return err
	}
	client := api.NewClient(s.server.URL(), s.token, nil)
	defer client.Close()
	if err = job(client); err != nil {
		_ = s.peer.Leave(context.WithoutCancel(c.ctx)) // without it, this is no worse than a crash
	}
	return err
}

func (c *call) awaitWiping(client *api.Client) error {
	deadline, told := c.began.Add(time.Duration(c.duration("timeout"))), ""
	for {
		state, err := client.Retire(c.ctx)
		if errors.Is(err, api.ErrPeerGone) {
			return board.Errorf(api.ErrPeerGone, "not wiped yet: %v", err).WithHint("run this again, with the peer running or stopped")
		} else if err != nil {
			return err
		}
		if state.Wiped {
			return c.out.result(state, "This home no longer serves, and what it held for others is wiped.")
		}
		kept := keptWords(state)
		if time.Now().After(deadline) {
			return errNotWiped(state, kept)
		}
		if kept != told {
			told = kept
			c.advise("Keeping %s until the manager says that others hold it all", kept)
		}
		if err := board.Sleep(c.ctx, retirementPoll); err != nil {
			return err
		}
	}
}

func keptWords(state api.Retirement) string {
	var kept []string
	for _, group := range texts(state.Groups) {
		kept = append(kept, "group "+group)
	}
	if state.Damaged {
		kept = append(kept, "a damaged store")
	}
	return cmp.Or(strings.Join(kept, " and "), "the store")
}

func errNotWiped(state api.Retirement, kept string) error {
	if state.ManagerAway {
		return board.Errorf(board.ErrUnreachable, "%s is not wiped: the manager is away, and only it knows whether this is the only copy", kept).
			WithHint("run this again when `kairan status` shows the manager")
	}
	return board.Errorf(board.ErrBusy, "%s is not wiped: others are not yet known to hold it all", kept).
		WithHint("`kairan status` shows what is stalled; run this again, or with a longer --timeout")
}
