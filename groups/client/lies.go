package client

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"kairan/board"
	"kairan/groups/wire"
)

// A voucher is a member's signature of a head, which it cannot deny later.
type voucher struct {
	member    board.PeerID
	signature string
}

// A dissent is a sound page that differs from what this home has seen. One of
// the two is false, and only other copies can tell which.
type dissent struct {
	seen, head board.Head
	voucher
}

func (d dissent) Error() string {
	return fmt.Sprintf("it contradicts the first %d posts as this home saw them", d.seen.Count)
}

// A lie is the error for a member's answer that has failed a check.
type lie struct {
	member board.PeerID
	alias  board.Alias
	cause  error
}

func (l lie) Error() string { return l.Unwrap().Error() }

func (l lie) Unwrap() error {
	return board.Errorf(board.ErrContradiction, "peer %s served a false copy of %s: %v", l.member.Short(), l.alias, l.cause).
		WithHint("the manager looks into it and replaces a liar; read again in a moment, or from another member with `--from PEER`")
}

func (w *way) blame(member board.PeerID, cause error) error { return lie{member, w.alias, cause} }

// vet adds to the error of a read the lie of a false record, or of one that is
// older than the request itself has shown, which no honest member sends.
func (w *way) vet(roster board.Roster, member board.PeerID, response *wire.Response, err error) error {
	if errors.Is(err, board.ErrContradiction) {
		return w.blame(member, err)
	}
	for _, seal := range response.GetRosters() {
		if sent, _ := board.OpenRoster(board.Stored{}, seal); sent.Group == roster.Group && sent.Epoch < roster.Epoch && !sent.Retired {
			return w.blame(member, errors.New("it replayed an old member list"))
		}
	}
	if seal := response.GetPlacement(); seal != nil && !w.isManager(member) {
		if sent, _ := board.OpenPlacement(board.Stored{}, seal); sent.Ownership < w.ownership {
			return w.blame(member, errors.New("it replayed an old record of where the thread is"))
		}
	}
	return err
}

// askHonest asks one member after another, until an answer passes the check.
func (r *reading) askHonest(ctx context.Context, choose choice, read *wire.Read, check func(answer) error) error {
	for {
		got, err := r.askMembers(ctx, r.withoutLiars(choose), readRequest(read))
		if err == nil {
			err = check(got)
		}
		if errors.Is(err, board.ErrBusy) && !r.onTrial && r.isDenied(ctx) {
			return r.disown(ctx)
		}
		if err = r.catch(ctx, err); !errors.Is(err, errTryAnother) {
			return err
		}
	}
}

// withoutLiars leaves out those caught, and fails with the first lie if nobody is left.
func (r *reading) withoutLiars(choose choice) choice {
	return func(roster board.Roster) (members, fallback []board.PeerID, err error) {
		if members, fallback, err = choose(roster); err != nil || len(r.lies) == 0 {
			return members, fallback, err
		}
		if members, fallback = slices.DeleteFunc(members, r.hasLied), slices.DeleteFunc(fallback, r.hasLied); len(members) > 0 {
			return members, fallback, nil
		} else if len(fallback) > 0 {
			return fallback, nil, nil
		}
		return nil, nil, r.lies[0]
	}
}

func (r *reading) hasLied(member board.PeerID) bool {
	return slices.ContainsFunc(r.lies, func(l lie) bool { return l.member == member })
}

// catch turns a new lie into errTryAnother, and tells the manager of it. It
// returns any other error as it is.
func (r *reading) catch(ctx context.Context, err error) error {
	caught, isLie := errors.AsType[lie](err)
	if !isLie || r.onTrial || r.hasLied(caught.member) {
		return err
	}
	r.lies = append(r.lies, caught)
	r.turns.shun(r.network.Now(), caught.member)
	other, dissents := errors.AsType[dissent](caught.cause)
	if !dissents {
		r.accuse(ctx, board.Head{}, voucher{member: caught.member})
		return errTryAnother
	}
	if r.dissents++; r.outvote(r.dissents) {
		return r.disown(ctx)
	}
	r.accuse(ctx, other.head, other.voucher)
	r.accuse(ctx, r.thread.read, r.thread.voucher)
	return errTryAnother
}

// outvote reports whether so many copies count for more than this home's memory.
func (r *reading) outvote(copies int) bool {
	roster, _ := r.memory.roster(r.group)
	return copies >= max(2, board.Majority(len(roster.Full())))
}

// isDenied reports whether most members are in touch with their ring, and yet
// lack posts that this home was shown as confirmed.
func (r *reading) isDenied(ctx context.Context) bool {
	seen, lacking := max(r.thread.read.Count, r.thread.posted.Count), 0
	if seen == 0 {
		return false
	}
	roster, _ := r.memory.roster(r.group)
	for _, member := range roster.Full() {
		if page := r.askFor(ctx, roster, member, math.MaxInt32); page != nil && !page.GetStale() && page.GetHead().Value().Count < seen {
			lacking++
		}
	}
	return r.outvote(lacking)
}

// askFor returns one peer's page with one post, if it has that, or nil if it serves none.
func (r *reading) askFor(ctx context.Context, roster board.Roster, peer board.PeerID, number board.Number) *wire.Page {
	read := &wire.Read{Thread: r.thread.id[:], From: uint32(number), To: uint32(number), Bare: true}
	response, _ := r.call(ctx, Call{To: peer, Request: r.address(roster, readRequest(read)), Patience: firstPatience}) // nil says it all
	return response.GetPage()
}

// disown forgets a history that the group does not have, so that the true one can be read.
func (r *reading) disown(ctx context.Context) error {
	r.accuse(ctx, r.thread.read, r.thread.voucher)
	r.thread.progress = progress{disowned: r.thread.disowned + 1}
	r.remember()
	return board.Errorf(board.ErrContradiction, "most copies of %s contradict what a server showed or confirmed to this home before", r.alias).
		WithHint("read it again to see what they hold, and check that your own last posts are there")
}

func (r *reading) accuse(ctx context.Context, head board.Head, by voucher) {
	if by.member == (board.PeerID{}) {
		return
	}
	accusation := &wire.Accusation{
		Peer: by.member[:], Board: string(r.alias.Board), Key: int64(r.alias.Key), Head: wire.HeadOf(head), Signature: []byte(by.signature),
		From: uint32(r.asked.From), To: uint32(r.asked.To), Last: uint32(r.asked.Last),
	}
	if !r.memory.isMissed(r.network.Now()) {
		_, _ = r.findLeader(ctx, &wire.Request{Kind: &wire.Request_Accuse{Accuse: accusation}}, leastPatience) // if it is away, the next reader will tell it
	}
}

// remember keeps what has been seen, unless it was seen only to be judged.
func (r *reading) remember() {
	if !r.onTrial {
		r.memory.learnThread(r.thread)
	}
}
