package cli

import (
	"errors"
	"os"

	"github.com/urfave/cli/v2"

	"kairan/board"
	"kairan/groups/home"
	"kairan/groups/peer"
)

func identityCommand() *cli.Command {
	return &cli.Command{
		Name:  "identity",
		Usage: "post under the same ID from another device",
		Description: `Examples:
  kairan identity export me.identity    on this device
  kairan identity import me.identity    on the other`,
		Subcommands: []*cli.Command{{
			Name:      "export",
			ArgsUsage: "FILE",
			Usage:     "write your identity to a new, private file",
			Description: `Whoever has FILE can post as you, for good. It is not encrypted. A FILE of - is stdout.

Examples:
  kairan identity export me.identity
  kairan identity export - | ssh laptop kairan identity import -`,
			Action: action(exportIdentity),
		}, {
			Name:      "import",
			ArgsUsage: "FILE",
			Usage:     "join a network with an exported identity, in a new home",
			Description: `It needs the manager, but no invite. The home gets a peer of its own, so both
devices can post and run ` + "`kairan peer`" + ` at once. A FILE of - is stdin.

Examples:
  kairan identity import me.identity
  kairan identity import me.identity --home ~/tea-club`,
			Action: action(importIdentity),
		}},
	}
}

// An identityResult is what both commands print with --json.
type identityResult struct {
	Network string `json:"network"`
	Author  string `json:"author"`
}

func resultOf(p home.Passport) identityResult {
	return identityResult{p.Membership.Name, p.Author.Author().String()}
}

func exportIdentity(c *call) error {
	var contacts []board.Contact
	if running, _ := c.runningPeer(); running != nil {
		contacts, _ = running.Contacts(c.ctx) // without them, the address book will do
	}
	passport, certificate, err := peer.Export(c.home(), contacts)
	if err != nil {
		return err
	}
	if err := c.writePassport(passport); err != nil {
		return err
	}
	powers := "post as you"
	if certificate.Owner {
		powers = "post as you, and invite, moderate and change settings as the owner"
	}
	c.tell("Whoever has it can %s. Keep it secret, and delete it after `kairan identity import` on the other device.", powers)
	return nil
}

func (c *call) writePassport(passport home.Passport) error {
	if c.endsInDash() {
		text, err := passport.Text()
		if err == nil {
			_, err = c.out.buffer.Write(text)
		}
		return err
	}
	if err := passport.Save(c.arg(0)); err != nil {
		return err
	}
	result := resultOf(passport)
	return c.out.result(result, "Exported ID:%s of %s to %s", result.Author, result.Network, c.arg(0))
}

func importIdentity(c *call) error {
	passport, err := c.readPassport()
	if err != nil {
		return err
	}
	if err := peer.Import(c.ctx, c.home(), passport); err != nil {
		return err
	}
	result := resultOf(passport)
	err = c.out.result(result, "Joined %s as ID:%s", result.Network, result.Author)
	c.advise("Delete the exported file, and any copies. See the threads with: %s", c.spell("list"))
	return err
}

func (c *call) readPassport() (_ home.Passport, err error) {
	source := os.Stdin
	if !c.endsInDash() {
		if source, err = os.Open(c.arg(0)); err != nil {
			return home.Passport{}, board.Errorf(board.ErrNotFound, "cannot read %s: %v", c.arg(0), errors.Unwrap(err)).
				WithHint("name the file that `kairan identity export` wrote on the other device")
		}
		defer source.Close()
	}
	return interruptibly(c.ctx, func() (home.Passport, error) { return home.ReadPassport(source) })
}
