package cli

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"kairan/board"
	"kairan/groups/peer"
	"kairan/web/api"
)

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name:  "doctor",
		Usage: "show what this machine reaches and how, how others reach it, and what to mend",
		Description: `It tries the managers and the members of every group. If this home's peer is
running, others also try to dial it back. It fails if no manager answers.

Examples:
  kairan doctor
  kairan doctor --json | jq -r .access`,
		Action: connected(doctor),
	}
}

var accessNotes = map[peer.Access]string{
	peer.AccessNone:     "not at all, as it is not running; commands do not need that",
	peer.AccessLoopback: "only from this machine",
	peer.AccessUnknown:  "unknown: no other peer is connected that could try",
	peer.AccessLAN:      "directly on the LAN; no peer has tried from the Internet",
	peer.AccessDirect:   "directly, from the Internet",
	peer.AccessPunching: "behind a router: by hole punching, or else through a relay",
	peer.AccessRelay:    "behind a router: mostly through a relay",
}

func doctor(c *call, client *api.Client) error {
	found, err := client.Doctor(c.ctx)
	if err != nil {
		return err
	}
	if c.out.json {
		err = c.out.object(found)
	} else {
		drawDiagnosis(c.out, found)
	}
	if err == nil && found.Cutoff {
		err = board.Errorf(board.ErrUnreachable, "%s", found.Advice[0].Problem).WithHint("%s", found.Advice[0].Hint)
	}
	return err
}

func drawDiagnosis(out *output, found api.Diagnosis) {
	out.heading("This peer, %s", found.Peer.Short())
	out.field("Reached", accessNotes[peer.Access(found.Access)])
	if found.Outside != "" {
		out.field("Seen as", found.Outside)
	}
	out.field("Open at", texts(found.Open)...)
	out.field("Mapped", texts(found.Mapped)...)
	out.field("Relays", peerLabels(found.Relays, found.Peer)...)
	for i, route := range found.Routes {
		if i == 0 || route.Group != found.Routes[i-1].Group {
			if out.line(""); route.Group == 0 {
				out.heading("Managers")
			} else {
				out.heading("Group %d", route.Group)
			}
		}
		out.field(route.Peer.Short(), describeRoute(route))
	}
	if found.Cutoff { // the first advice is the command's error
		found.Advice = found.Advice[1:]
	} else if len(found.Advice) == 0 {
		out.line("")
		out.line("Nothing needs mending.")
	}
	for _, advice := range found.Advice {
		out.line("")
		out.line("Problem: %s", advice.Problem)
		out.line("   Hint: %s", advice.Hint)
	}
}

func describeRoute(route api.Route) string {
	switch route.Path {
	case api.PathNone:
		return "unreachable: " + route.Trouble
	case api.PathRelayed:
		return fmt.Sprintf("through the relay %s, %d ms", route.Relay.Short(), route.RoundTripMS)
	case api.PathPunched:
		return fmt.Sprintf("direct by hole punching, at %s, %d ms", route.Address, route.RoundTripMS)
	default:
		return fmt.Sprintf("direct, at %s, %d ms", route.Address, route.RoundTripMS)
	}
}
