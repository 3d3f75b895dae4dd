package client

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"kairan/board"
	"kairan/groups/wire"
)

// Status is the network as a client finds it now.
type Status struct {
	Author   board.AuthorID
	Owner    bool
	Managers []board.PeerID
	Groups   []GroupStatus
	Idle     []board.PeerID // volunteers in no group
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
	Trouble string // why posting is stalled
}

// Status asks the manager and every member how they are. Whatever does not
// answer is part of the result, not an error.
func (c *Client) Status(ctx context.Context) Status {
	status := Status{Author: c.identity.Key.Author(), Owner: c.identity.Certificate.Owner, Managers: []board.PeerID{c.manager}}
	overview, err := c.survey(ctx, c.network.Now())
	if err != nil {
		status.Trouble, overview = err.Error(), c.memory.lastOverview()
	}
	for _, idle := range overview.GetIdle() {
		status.Idle = append(status.Idle, board.From[board.PeerID](idle))
	}
	status.Groups = make([]GroupStatus, len(overview.GetGroups()))
	var asking errgroup.Group
	asking.SetLimit(groupsAtOnce)
	for i, group := range overview.GetGroups() {
		asking.Go(func() error {
			status.Groups[i] = c.groupStatus(ctx, group)
			return nil
		})
	}
	_ = asking.Wait() // nothing fails
	return status
}

func (c *Client) groupStatus(ctx context.Context, group *wire.GroupSize) GroupStatus {
	status := GroupStatus{ID: board.GroupID(group.GetGroup()), Threads: int(group.GetThreads())}
	roster, ok := c.memory.roster(status.ID)
	if !ok {
		status.Trouble = "its members are unknown while the manager is away"
		return status
	}
	status.Epoch, status.Members, status.Joining = roster.Epoch, roster.Full(), roster.Joining()

	responses, failures := make([]*wire.Response, len(roster.Members)), make([]error, len(roster.Members))
	probe := toGroup(roster, &wire.Request{Kind: &wire.Request_Probe{Probe: &wire.Probe{}}})
	var probing sync.WaitGroup
	for i, member := range roster.Members {
		probing.Go(func() { responses[i], failures[i] = c.call(ctx, member.Peer, probe, firstPatience) })
	}
	probing.Wait()

	if health := responses[0].GetHealth(); health != nil {
		status.Threads, status.Trouble = int(health.GetThreads()), health.GetTrouble()
	} else if failures[0] != nil {
		status.Trouble = failures[0].Error()
	}
	for i, member := range roster.Members {
		if responses[i] != nil {
			continue
		}
		if status.Silent = append(status.Silent, member.Peer); len(status.Silent) == 1 {
			status.Trouble = fmt.Sprintf("a post needs every member, and %v", failures[i])
		}
	}
	return status
}
