package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kairan/board"
	"kairan/groups/wire"
)

// A Continuation is a closed thread and the one that carries it on.
type Continuation struct {
	Title        string
	Closed, Next board.Alias
}

// Recover gives up on a silent group: it has the manager close the group's
// threads, and starts a continuation of each elsewhere. Only the owner may. If
// it is cut short, doing it again finishes the job and doubles nothing.
func (c *Client) Recover(ctx context.Context, group board.GroupID, each func(Continuation) error) error {
	tell := func(finished bool, threads int) error {
		request := &wire.Request{Kind: &wire.Request_Recover{Recover: &wire.Recover{Group: uint32(group), Finished: finished, Threads: uint32(threads)}}}
		_, err := c.askManager(ctx, c.network.Now().Add(readTimeout), request)
		return err
	}
	if err := tell(false, 0); err != nil {
		return err
	}
	threads, err := c.closedThreads(ctx, group)
	if err != nil {
		return err
	}
	for _, closed := range slices.Backward(threads) {
		if closed.Closed || closed.Deleted {
			continue // it had ended, or been purged, before its group went silent
		}
		text := fmt.Sprintf("This continues %s, which was closed when all the peers that held it went silent.", closed.Thread)
		receipt, _, err := c.Next(ctx, closed.Thread, closed.Title, Draft{Content: board.Content{Text: text}, Key: "continuation"})
		if errors.Is(err, board.ErrClosed) {
			continue // its continuation's own group was closed, and that recovery carries it on
		}
		if errors.Is(err, board.ErrInvalid) && (&way{Client: c, group: group, alias: closed.Thread}).leftClosedGroup(ctx) {
			continue // a restored manager has only now heard that it had moved
		}
		if err == nil {
			err = each(Continuation{Title: closed.Title, Closed: closed.Thread, Next: receipt.Thread})
		}
		if err != nil {
			return err
		}
	}
	return tell(true, len(threads))
}

// closedThreads returns a closed group's threads, last bumped first. The directory
// has them all, but only the archive knows of their posts.
func (c *Client) closedThreads(ctx context.Context, group board.GroupID) ([]Listed, error) {
	if _, err := c.survey(ctx, c.lookupDeadline()); err != nil { // for the closed roster
		return nil, err
	}
	archive, _ := c.listGroup(ctx, &wire.List{Group: uint32(group)}) // what it adds is not worth failing for
	archived := map[board.Alias]Listed{}
	for _, thread := range archive.Threads {
		if thread.Posts > 0 {
			archived[thread.Thread] = thread
		}
	}
	directory, err := c.directory(ctx, c.lookupDeadline(), &wire.List{Group: uint32(group)})
	for i, thread := range directory.Threads {
		held, started := archived[thread.Thread], time.Unix(int64(thread.Thread.Key), 0)
		directory.Threads[i].Bumped = cmp.Or(held.Bumped, started)
		directory.Threads[i].Deleted = thread.Deleted || (thread.Title == "" && held.Posts <= 1)
	}
	slices.SortFunc(directory.Threads, bumpOrder)
	return directory.Threads, err
}

// FinishRecoveries does the rest of [Client.Recover] for each group that the
// manager has closed by itself, or whose recovery was cut short.
func (c *Client) FinishRecoveries(ctx context.Context, each func(Continuation) error) error {
	overview, err := c.survey(ctx, c.network.Now())
	for _, group := range overview.GetGroups() {
		if group.GetRecovering() {
			err = errors.Join(err, c.Recover(ctx, board.GroupID(group.GetGroup()), each))
		}
	}
	return err
}
