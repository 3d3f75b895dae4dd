package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"kairan/board"
	"kairan/web/api"
)

func statusCommand() *cli.Command {
	return &cli.Command{
		Name:  "status",
		Usage: "show this peer, the managers, the groups, and why posting is stalled if it is",
		Description: `Each group is drawn as the ring that its posts go round, main first. Idle peers
wait for a place in one, and resting peers do not offer to hold threads. The last
few takeovers, splits and changes of members come at the end; --json has more.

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
		c.out.field("Feeds", status.Feeds+"BOARD.atom")
	}
	showGateway(c.out, status.Gateway)
	if len(status.Managers) > 1 {
		c.out.field("Managers", seatLabels(status.Seats, status.Peer)...)
	} else {
		c.out.field("Manager", peerLabels(status.Managers, status.Peer)...)
	}
	c.out.field("Idle", firstFew(peerLabels(status.Idle, status.Peer))...)
	c.out.field("Resting", firstFew(peerLabels(status.Resting, status.Peer))...)
	if status.Trouble != "" {
		c.out.field("Trouble", status.Trouble)
	}
	c.out.field("Outbox", c.outboxSummary(status.Outbox)...)
	for _, group := range status.Groups {
		c.out.line("")
		drawGroup(c.out, group, status.Peer, status.Trouble == "")
	}
	for _, group := range status.Closed {
		c.out.line("")
		c.out.heading("Group %d: closed, %s", group.ID, count(group.Threads, "thread", "threads"))
		c.out.line("  It went silent and was given up. Its threads are read from the archive, and take no posts.")
	}
	showHistory(c.out, status.History)
	return nil
}

func (c *call) outboxSummary(outbox api.OutboxStatus) (lines []string) {
	if outbox.Trouble != "" {
		return []string{outbox.Trouble}
	}
	if outbox.Waiting > 0 {
		lines = append(lines, count(outbox.Waiting, "post waits", "posts wait")+" to be sent")
	}
	if outbox.Refused > 0 {
		lines = append(lines, count(outbox.Refused, "post was", "posts were")+" refused")
	}
	if len(lines) > 0 {
		lines[len(lines)-1] += "; see `" + c.spell("outbox") + "`"
	}
	return lines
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

// firstFew keeps the peers of a large network from filling the screen.
func firstFew(labels []string) []string {
	const shown = 20
	if len(labels) <= shown {
		return labels
	}
	return append(labels[:shown-1], fmt.Sprintf("and %d more, which --json lists", len(labels)-shown+1))
}

var seatNotes = map[api.SeatState]string{
	api.SeatLeading:   "leads",
	api.SeatFollowing: "follows",
	api.SeatCopying:   "still copying the records",
	api.SeatSilent:    "not answering",
}

func seatLabels(seats []api.Seat, self board.PeerID) (labels []string) {
	for _, seat := range seats {
		label := seat.Peer.Short() + "  " + cmp.Or(seatNotes[seat.State], "state unknown")
		if seat.Peer == self {
			label += ", this peer"
		}
		labels = append(labels, label)
	}
	return labels
}

// drawGroup leaves out the counts unless the manager has given them.
func drawGroup(out *output, group api.Group, self board.PeerID, counted bool) {
	var counts string
	if counted {
		counts = fmt.Sprintf(", %s, %s a second", count(group.Threads, "thread", "threads"), count(group.Load, "request", "requests"))
	}
	out.heading("Group %d: epoch %d%s", group.ID, group.Epoch, counts)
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
	for _, note := range group.Remarks {
		out.line("  Note: %s", note)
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
