package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"kairan/board"
	"kairan/groups/home"
	"kairan/web/api"
)

const (
	ownerKeyFlag      = "owner-key"
	removeManagerName = "remove-manager"

	managersHelp = `PEER is a peer's ID, or the end of it as ` + "`kairan status`" + ` shows. More than half of
the managers must be running, so two tolerate no failure, and three tolerate one.
This takes the owner's key, which may be kept offline until then.`
)

func ownerKeyOption() cli.Flag {
	return &cli.StringFlag{Name: ownerKeyFlag, Usage: "read the owner's key from `FILE` (default: owner.key in the home)"}
}

func (c *call) ownerKey() (board.Key, error) {
	if c.IsSet(ownerKeyFlag) {
		return home.ReadKey(c.String(ownerKeyFlag))
	}
	return c.home().Owner()
}

func addManagerCommand() *cli.Command {
	return &cli.Command{
		Name:      "add-manager",
		ArgsUsage: "PEER",
		Usage:     "make a running peer one of the managers",
		Description: `It copies the managers' records and keeps an archive of every thread. Choose one
that you trust, and that is always on.
` + managersHelp + `

Examples:
  kairan admin add-manager 7hQx2LpA
  kairan admin add-manager 7hQx2LpA --owner-key /media/stick/owner.key`,
		Flags:  []cli.Flag{ownerKeyOption()},
		Action: action(func(c *call) error { return c.changeManagers((*api.Client).AddManager) }),
	}
}

func removeManagerCommand() *cli.Command {
	return &cli.Command{
		Name:      removeManagerName,
		ArgsUsage: "PEER",
		Usage:     "make a manager an ordinary peer again",
		Description: `It need not be running, as long as most of the managers are.
` + managersHelp + `

Examples:
  kairan admin remove-manager 7hQx2LpA`,
		Flags:  []cli.Flag{ownerKeyOption()},
		Action: action(func(c *call) error { return c.changeManagers((*api.Client).RemoveManager) }),
	}
}

func (c *call) changeManagers(change func(*api.Client, context.Context, string) (api.Managers, error)) (err error) {
	if strings.Trim(c.arg(0), ". ") == "" {
		return misuse("%q is not a peer's ID", c.arg(0)).withHint("`%s` shows the peers", c.spell("status"))
	}
	// On a visit this process signs, so a key from outside the home never reaches the peer.
	if c.IsSet(ownerKeyFlag) {
		if c.link, err = c.visitBesidePeer(); err != nil {
			return err
		}
	}
	return c.connect(func(client *api.Client) error {
		now, err := change(client, c.ctx, c.arg(0))
		if err != nil {
			return err
		}
		format := "The managers are %s"
		if len(now.Managers) == 1 {
			format = "The manager is %s"
		}
		err = c.out.result(now, format, board.ShortList(now.Managers))
		c.advise("%s", tolerance(len(now.Managers)))
		return err
	})
}

// tolerance says how many failures so many managers survive.
func tolerance(managers int) string {
	switch managers {
	case 1:
		return "While the only manager is away, nobody can join or start a thread. Three managers tolerate one failure."
	case 2:
		return "Two managers tolerate no failure: both must be running. Add a third, since three tolerate one."
	default:
		return fmt.Sprintf("These %d managers tolerate %s: any %d of them carry on.",
			managers, count(managers-board.Majority(managers), "failure", "failures"), board.Majority(managers))
	}
}

// withoutManager says what it means that one of so many managers has stopped.
func withoutManager(managers int) string {
	const stalled = "nobody can join or start a thread, and no member can be replaced."
	switch managers {
	case 1:
		return "Until the manager is back, " + stalled
	case 2:
		return "Two managers tolerate no failure, so until this one is back, " + stalled
	default:
		return fmt.Sprintf("The other managers carry on, as long as %d of them are running.", board.Majority(managers))
	}
}
