package cli

import (
	"github.com/urfave/cli/v2"

	"kairan/board"
	"kairan/web/api"
)

func verifyCommand() *cli.Command {
	return &cli.Command{
		Name:      "verify",
		ArgsUsage: "[THREAD]",
		Usage:     "check and compare every member's copy and the archive",
		Description: `It reads each copy in full and checks every hash and signature. It exits with 1 if
a copy differs, is damaged, does not answer, or stays behind the others.
` + threadHelp + `

Examples:
  kairan verify
  kairan verify Tea --json`,
		Action: connected(verify),
	}
}

func verify(c *call, client *api.Client) (err error) {
	var thread board.Alias
	if c.NArg() > 0 {
		if thread, err = client.Resolve(c.ctx, c.arg(0)); err != nil {
			return err
		}
	}
	groups, err := client.Verify(c.ctx, thread)
	if err != nil {
		return err
	}
	faulty := 0
	for _, group := range groups {
		if !group.OK {
			faulty++
		}
		if err := showVerification(c.out, group); err != nil {
			return err
		}
	}
	if faulty > 0 {
		return board.Errorf(board.ErrDamaged, "%s did not pass", count(faulty, "group", "groups")).
			WithHint("members that are silent or damaged get replaced, as `kairan status` shows; if a copy differs, tell the network's owner")
	}
	c.advise("All copies agree.")
	return nil
}

func showVerification(out *output, group api.Verification) error {
	if out.json {
		return out.object(group)
	}
	out.heading("Group %d: %s, %s", group.Group, count(group.Threads, "thread", "threads"), count(group.Posts, "post", "posts"))
	for _, held := range group.Copies {
		role := "member"
		if held.Archive {
			role = "archive"
		}
		out.line("  %s  %-7s  %s", held.Peer.Short(), role, held.Verdict)
		for _, finding := range held.Findings {
			out.line("      %s", finding)
		}
		if more := held.Faults - len(held.Findings); more > 0 {
			out.line("      and %d more", more)
		}
	}
	if group.Trouble != "" {
		out.line("  Incomplete: %s", group.Trouble)
	}
	return nil
}
