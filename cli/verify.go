package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"kairan/board"
	"kairan/groups/client"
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
		if thread, err = client.Resolve(c.ctx, c.arg(0), 0); err != nil {
			return err
		}
	}
	groups, err := client.Verify(c.ctx, thread)
	if err != nil {
		return err
	}
	var hints []string
	for _, group := range groups {
		if !group.OK {
			hints = append(hints, remedy(group, c.link.lacksManager()))
		}
		if err := showVerification(c.out, group); err != nil {
			return err
		}
	}
	if faulty := len(hints); faulty > 0 {
		slices.Sort(hints)
		return board.Errorf(board.ErrDamaged, "%s did not pass", count(faulty, "group", "groups")).
			WithHint("%s", strings.Join(slices.Compact(hints), "; "))
	}
	c.advise("All copies agree.")
	return nil
}

// remedy says what to do about the gravest fault of a group.
func remedy(group api.Verification, ownManagerStopped bool) string {
	some := func(fits func(api.Copy) bool) bool { return slices.ContainsFunc(group.Copies, fits) }
	managers, silent := 0, 0
	for _, held := range group.Copies {
		if held.Manager {
			managers++
		}
		if held.Manager && !answers(held) {
			silent++
		}
	}
	switch {
	case some(func(c api.Copy) bool { return c.Verdict == string(client.Differs) }):
		return "a copy differs, so tell the network's owner"
	case ownManagerStopped:
		return "this home's own peer is the manager, and is not running: start it with `kairan peer`"
	case !some(answers):
		return "no peer answers: check your connection, and ask the owner whether a manager is running"
	case managers-silent < board.Majority(managers) && managers > 1:
		return fmt.Sprintf("there is no answer from %d of the %d managers, and no member is replaced without most of them: ask the owner whether they are running", silent, managers)
	case silent > 0 && managers > 1:
		return "a manager does not answer, and the others carry on: the owner can start it, or run `kairan admin remove-manager PEER`"
	case silent > 0:
		return "the manager does not answer, and no member is replaced without it: ask the owner whether it is running"
	case some(func(c api.Copy) bool { return !c.Archive }) && !some(func(c api.Copy) bool { return !c.Archive && answers(c) }):
		return fmt.Sprintf("group %d is silent until a member returns, or the owner runs `kairan admin recover %[1]d`", group.Group)
	case some(func(c api.Copy) bool { return !c.Manager && (!answers(c) || c.Verdict == string(client.Damaged)) }):
		return "members that are silent or damaged get replaced, as `kairan status` shows"
	case some(func(c api.Copy) bool { return c.Manager && c.Verdict != string(client.Sound) }):
		return "a manager's copy is at fault: if it still is in a minute, tell the network's owner"
	default:
		return "verify again in a minute; `kairan status` shows what is stalled"
	}
}

func answers(held api.Copy) bool { return held.Verdict != string(client.Silent) }

func showVerification(out *output, group api.Verification) error {
	if out.json {
		return out.object(group)
	}
	if group.Posts == 0 && !slices.ContainsFunc(group.Copies, answers) {
		out.heading("Group %d: no copy could be read", group.Group)
	} else {
		out.heading("Group %d: %s, %s", group.Group, count(group.Threads, "thread", "threads"), count(group.Posts, "post", "posts"))
	}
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
