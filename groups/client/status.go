package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kairan/board"
	"kairan/groups/wire"
)

// Status is the network as a client finds it now.
type Status struct {
	Author   board.AuthorID
	Owner    bool
	Managers []ManagerStatus
	Groups   []GroupStatus
	Idle     []board.PeerID // volunteers in no group
	Resting  []board.PeerID // running peers that do not offer to serve
	History  []board.Change // newest first
	Trouble  string         // why the manager could not be asked
}

// GroupStatus is one group's part of a [Status].
type GroupStatus struct {
	ID      board.GroupID
	Epoch   board.Epoch
	Members []board.PeerID // the full ones, main first
	Joining []board.PeerID
	Silent  []board.PeerID // those of either kind that did not answer
	Threads int
	Load    int      // requests a second, of late
	Closed  bool     // it was given up, and only the archive serves its threads
	Trouble string   // why posting is stalled
	Remarks []string // what else is going on
}

// Status asks the manager and every member how they are. Whatever does not
// answer is part of the result, not an error.
func (c *Client) Status(ctx context.Context) Status {
	status := Status{Author: c.identity.Key.Author(), Owner: c.identity.Certificate.Owner}
	overview, err := c.survey(ctx, c.network.Now())
	if err != nil {
		status.Trouble, overview = err.Error(), &wire.Overview{}
	}
	if err != nil && !errors.Is(err, board.ErrRemoved) { // no group tells a removed member anything
		for _, group := range c.memory.outline().charter.Groups {
			overview.Groups = append(overview.Groups, &wire.GroupSummary{Group: uint32(group)})
		}
	}
	known := c.memory.outline()
	for _, peer := range known.mandate.Managers {
		manager := ManagerStatus{Peer: peer, Leader: err == nil && peer == known.leader}
		for _, seat := range overview.GetManagers() {
			if board.From[board.PeerID](seat.GetPeer()) == peer {
				manager.Voter, manager.Live = seat.GetVoter(), seat.GetLive()
			}
		}
		status.Managers = append(status.Managers, manager)
	}
	for _, idle := range overview.GetIdle() {
		status.Idle = append(status.Idle, board.From[board.PeerID](idle))
	}
	for _, resting := range overview.GetResting() {
		status.Resting = append(status.Resting, board.From[board.PeerID](resting))
	}
	for _, change := range overview.GetHistory() {
		if change, known := change.Value(); known {
			status.History = append(status.History, change)
		}
	}
	status.Groups = make([]GroupStatus, len(overview.GetGroups()))
	c.network.Together(len(status.Groups), func(i int) { status.Groups[i] = c.groupStatus(ctx, overview.GetGroups()[i], err != nil) })
	return status
}

func (c *Client) groupStatus(ctx context.Context, group *wire.GroupSummary, managerAway bool) GroupStatus {
	status := GroupStatus{ID: board.GroupID(group.GetGroup()), Threads: int(group.GetThreads())}
	if !managerAway {
		status.Remarks, status.Load = group.GetRemarks(), int(group.GetLoad())
	}
	roster, ok := c.memory.roster(status.ID)
	if !ok {
		status.Trouble = "its members are unknown while the manager is away"
		return status
	}
	if status.Epoch, status.Closed = roster.Epoch, roster.Closed; roster.Closed {
		return status
	}
	status.Members, status.Joining = roster.Full(), roster.Joining()

	responses := make([]*wire.Response, len(roster.Members))
	probe := (&way{}).address(roster, &wire.Request{Kind: &wire.Request_Probe{Probe: &wire.Probe{}}})
	c.network.Together(len(responses), func(i int) {
		responses[i], _ = c.call(ctx, Call{To: roster.Members[i].Peer, Request: probe, Patience: firstPatience}) // nil says it all
	})

	var silent []string
	for i, member := range roster.Members {
		if responses[i] == nil {
			status.Silent, silent = append(status.Silent, member.Peer), append(silent, member.Peer.Short())
		}
		status.Trouble = cmp.Or(status.Trouble, responses[i].GetHealth().GetTrouble())
	}
	if main := responses[0].GetHealth(); main != nil {
		status.Threads = int(main.GetThreads())
	}
	if len(silent) > 0 {
		status.Trouble = explainSilence(status, strings.Join(silent, " and "), managerAway)
	}
	return status
}

func explainSilence(group GroupStatus, silent string, managerAway bool) string {
	answers := func(member board.PeerID) bool { return !slices.Contains(group.Silent, member) }
	switch someAnswer := slices.ContainsFunc(group.Members, answers); {
	case someAnswer && managerAway:
		return fmt.Sprintf("there is no answer from %s, and the manager, which alone can replace a member, is away", silent)
	case someAnswer:
		return fmt.Sprintf("there is no answer from %s; the others will carry on as soon as the manager has checked that", silent)
	case managerAway:
		return "none of its members answers"
	default:
		return fmt.Sprintf("no member with all its posts answers; its threads are read from the archive, "+
			"and posts wait until one returns or the owner runs `kairan admin recover %d`", group.ID)
	}
}

// ManagerStatus is one manager's part of a [Status].
type ManagerStatus struct {
	Peer   board.PeerID
	Leader bool
	Voter  bool // it has all the records; false too while no manager leads
	Live   bool // the leader hears from it
}
