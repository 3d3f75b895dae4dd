package api

import (
	"context"
	"fmt"
	"net/url"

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

// Verify checks and compares every copy of a thread, or of all threads if the
// alias is zero.
func (c *Client) Verify(ctx context.Context, thread board.Alias) ([]Verification, error) {
	r := request{path: "/verify"}
	if thread != (board.Alias{}) {
		r.query = url.Values{"thread": {thread.String()}}
	}
	verifications, _, err := all[Verification](ctx, c, r)
	return verifications, err
}

// Recover closes a silent group, and passes on each of its threads as it is
// continued. Only the owner may.
func (c *Client) Recover(ctx context.Context, group board.GroupID, each func(Continuation) error) error {
	response, err := c.send(ctx, request{path: fmt.Sprintf("/groups/%d/recover", group), body: noBody{}})
	if err != nil {
		return err
	}
	defer response.Close()
	return readLines(response, each)
}
