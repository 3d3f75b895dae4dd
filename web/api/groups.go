package api

import (
	"context"
	"fmt"
	"net/url"
	"strconv"

	"kairan/board"
)

// A Verification is what was found in one group's copies.
type Verification struct {
	Group   board.GroupID `json:"group"`
	OK      bool          `json:"ok"`
	Threads int           `json:"threads"`
	Posts   int           `json:"posts"`
	Copies  []Copy        `json:"copies"`
	Trouble string        `json:"trouble"` // why some threads could not be checked
}

// A Copy is one peer's part of a [Verification].
type Copy struct {
	Peer     board.PeerID `json:"peer"`
	Manager  bool         `json:"manager"`
	Archive  bool         `json:"archive"`
	Verdict  string       `json:"verdict"` // ok, behind, silent, damaged or differs
	Faults   int          `json:"faults"`
	Findings []string     `json:"findings"` // the first faults, in words
}

// A Continuation is a closed thread and the one that carries it on.
type Continuation struct {
	Closed board.Alias `json:"closed"`
	Thread board.Alias `json:"thread"`
	Title  string      `json:"title"`
}

// A Merger is the body of a request to merge: the group that is to end.
type Merger struct {
	From board.GroupID `json:"from"`
}

// A Destination is the body of a request to move a thread.
type Destination struct {
	To board.GroupID `json:"to"`
}

// Progress is how far a split, merge or move has come.
type Progress struct {
	From     board.GroupID   `json:"from"`
	To       []board.GroupID `json:"to"`
	Moved    int             `json:"moved"` // threads
	Left     int             `json:"left"`
	Waiting  string          `json:"waiting"` // for what, if it is held up
	Finished bool            `json:"finished"`
}

// ParseGroup reads a group's number.
func ParseGroup(text string) (board.GroupID, error) {
	group, err := strconv.ParseUint(text, 10, 32)
	if err != nil {
		return 0, board.Errorf(board.ErrInvalid, "%.40q is not a group's number", text).WithHint("`kairan status` shows the groups")
	}
	return board.GroupID(group), nil
}

// Verify checks and compares every copy of a thread, or of all threads if the
// alias is zero.
func (c *Client) Verify(ctx context.Context, thread board.Alias) ([]Verification, error) {
	r := request{path: "/verify"}
	if thread != (board.Alias{}) {
		r.query = url.Values{"thread": {thread.String()}}
	}
	return all[Verification](ctx, c, r)
}

// Recover closes a silent group, and passes on each of its threads as it is
// continued. Only the owner may.
func (c *Client) Recover(ctx context.Context, group board.GroupID, each func(Continuation) error) error {
	return stream(ctx, c, request{path: fmt.Sprintf("/groups/%d/recover", group), body: noBody{}}, each)
}

// Split replaces a group by two that share its load. Like [Client.Merge] and
// [Client.Move], it is for the owner only, and passes on its progress until it
// has finished.
func (c *Client) Split(ctx context.Context, group board.GroupID, each func(Progress) error) error {
	return stream(ctx, c, request{path: fmt.Sprintf("/groups/%d/split", group), body: noBody{}}, each)
}

// Merge moves all threads of one group into another.
func (c *Client) Merge(ctx context.Context, into, from board.GroupID, each func(Progress) error) error {
	return stream(ctx, c, request{path: fmt.Sprintf("/groups/%d/merge", into), body: Merger{from}}, each)
}

// Move moves one thread to another group.
func (c *Client) Move(ctx context.Context, thread board.Alias, to board.GroupID, each func(Progress) error) error {
	return stream(ctx, c, request{path: threadPath(thread) + "/move", body: Destination{to}}, each)
}
