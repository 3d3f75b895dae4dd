package cli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"kairan/board"
	"kairan/web/api"
)

func statusCommand() *cli.Command {
	return &cli.Command{
		Name:  "status",
		Usage: "show this peer, the groups, and why posting is stalled if it is",
		Description: `Each group is drawn as the ring that its posts go round, main first.

Examples:
  kairan status
  kairan status --json | jq -r .api`,
		Action: connected(status),
	}
}

func status(c *call, client *api.Client) error {
	status, err := client.Status(c.ctx)
	if err != nil {
		return err
	}
	if c.out.json {
		return c.out.object(status)
	}
	state, author := " (not running)", "ID:"+status.Author
	if status.Running {
		state = " (running)"
	}
	if status.Owner {
		author += " (the owner)"
	}
	c.out.heading("Network %s", status.Network)
	c.out.field("You", author)
	c.out.field("Peer", status.Peer.String()+state)
	if status.Running {
		c.out.field("Address", texts(status.Addresses)...)
		c.out.field("API", status.API)
	}
	c.out.field("Manager", peerLabels(status.Managers, status.Peer)...)
	c.out.field("Idle", peerLabels(status.Idle, status.Peer)...)
	if status.Trouble != "" {
		c.out.field("Trouble", status.Trouble)
	}
	for _, group := range status.Groups {
		c.out.line("")
		drawGroup(c.out, group, status.Peer)
	}
	return nil
}

func peerLabels(peers []board.PeerID, self board.PeerID) (labels []string) {
	for _, peer := range peers {
		label := peer.Short()
		if peer == self {
			label += " (this peer)"
		}
		labels = append(labels, label)
	}
	return labels
}

func drawGroup(out *output, group api.Group, self board.PeerID) {
	out.heading("Group %d: epoch %d, %s", group.ID, group.Epoch, count(group.Threads, "thread", "threads"))
	ring := slices.Concat(group.Members, group.Joining)
	for place, member := range ring {
		notes := []string{"sub"}
		if place == 0 {
			notes[0] = "main"
		} else if place >= len(group.Members) {
			notes[0] = "joining"
		}
		if member == self {
			notes = append(notes, "this peer")
		}
		if slices.Contains(group.Silent, member) {
			notes = append(notes, "not answering")
		}
		out.line("  %s %d %s  %s", ringEdge(place, len(ring)), place+1, member.Short(), strings.Join(notes, ", "))
	}
	if group.Trouble != "" {
		out.line("  Posting is stalled: %s", group.Trouble)
	}
}

// ringEdge draws the way back from the last member to the main.
func ringEdge(place, size int) string {
	switch {
	case size == 1:
		return "──"
	case place == 0:
		return "┌→"
	case place == size-1:
		return "└─"
	default:
		return "│ "
	}
}
