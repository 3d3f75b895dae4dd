package client

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"kairan/board"
	"kairan/groups/wire"
)

// shunFor is how long a member that did not answer is asked last.
const shunFor = 10 * time.Second

// turns spreads a client's reads over the members of a group.
type turns struct {
	mu      sync.Mutex
	next    uint32
	shunned map[board.PeerID]time.Time // until when
}

func newTurns(first uint32) *turns {
	return &turns{next: first, shunned: map[board.PeerID]time.Time{}}
}

// order returns the members in the order in which to ask them this time.
func (t *turns) order(now time.Time, members []board.PeerID) []board.PeerID {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.next++
	first := t.next % uint32(len(members))
	var trusted, shunned []board.PeerID
	for _, member := range slices.Concat(members[first:], members[:first]) {
		if now.Before(t.shunned[member]) {
			shunned = append(shunned, member)
		} else {
			trusted = append(trusted, member)
		}
	}
	return append(trusted, shunned...)
}

func (t *turns) shun(now time.Time, member board.PeerID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.shunned[member] = now.Add(shunFor)
}

// A choice picks the members that may answer a request.
type choice func(board.Roster) ([]board.PeerID, error)

func anyMember(roster board.Roster) ([]board.PeerID, error) { return roster.Full(), nil }

func onlyMain(roster board.Roster) ([]board.PeerID, error) { return []board.PeerID{roster.Main()}, nil }

// namedMember picks the member whose peer ID is, or ends in, the given text.
func namedMember(name string) choice {
	return func(roster board.Roster) ([]board.PeerID, error) {
		var all []string
		for _, member := range roster.Full() {
			if strings.HasSuffix(member.String(), name) {
				return []board.PeerID{member}, nil
			}
			all = append(all, member.Short())
		}
		return nil, board.Errorf(board.ErrNotFound, "%.60q is not a member of group %d, which holds the thread", name, roster.Group).
			WithHint("its members are %s", strings.Join(all, ", "))
	}
}

// An answer is a member's response.
type answer struct {
	*wire.Response
	member board.PeerID
}

func (a answer) stale() bool { return a.GetPage().GetStale() || a.GetListing().GetStale() }

// askMembers puts a request to the chosen members of a group in turn. It
// settles for a stale answer only when nobody has a better one.
func (c *Client) askMembers(ctx context.Context, group board.GroupID, choose choice, request *wire.Request) (best answer, err error) {
	deadline := c.lookupDeadline()
	err = c.retry(ctx, deadline, func(patience time.Duration) error {
		for {
			roster, err := c.route(ctx, deadline, group)
			if err != nil {
				return err
			}
			members, err := choose(roster)
			if err == nil {
				best, err = c.askInTurn(ctx, roster, members, request, patience)
				if !transient(err) && !best.stale() && !errors.Is(err, board.ErrUnreachable) {
					return err
				}
			}
			if !c.reroute(ctx, roster) {
				return err
			}
		}
	})
	return best, err
}

func (c *Client) askInTurn(ctx context.Context, roster board.Roster, members []board.PeerID, request *wire.Request, patience time.Duration) (answer, error) {
	var (
		stale   answer
		failure error
	)
	for _, member := range c.turns.order(c.network.Now(), members) {
		response, err := c.call(ctx, member, toGroup(roster, request), patience)
		switch got := (answer{response, member}); {
		case err == nil && got.stale():
			stale = got
		case !transient(err):
			return got, err
		case errors.Is(err, board.ErrUnreachable):
			c.turns.shun(c.network.Now(), member)
			fallthrough
		default:
			failure = err
		}
	}
	switch {
	case stale.Response != nil:
		return stale, nil
	case len(members) == 1 && c.isStopped(members[0]):
		return answer{}, errStopped(fmt.Sprintf("the one to ask in group %d", roster.Group))
	default:
		return answer{}, board.Errorf(board.Explain(failure).Kind, "cannot read from group %d: %v", roster.Group, failure).WithHint(hintStatus)
	}
}

const hintStatus = "check your connection; `kairan status` shows who is away"
