package client

import (
	"kairan/board"
	"kairan/groups/wire"
)

// checkMarks reads what moderation has done to a listed thread. A title that
// is deleted is forgotten by this home too.
func (c *Client) checkMarks(listed *Listed, row *wire.Row) error {
	if seal := row.GetPin(); seal != nil {
		pin, err := board.OpenRuling(c.identity.Network, seal)
		if listed.Pinned = err == nil && pin.Kind == board.ActPin && pin.Alias == listed.Thread; !listed.Pinned {
			return board.Errorf(board.ErrContradiction, "a server has pinned %s without a signed act", listed.Thread)
		}
	}
	if listed.Title != "" {
		return nil
	}
	claimed, err := board.OpenPlacement(board.Stored{}, row.GetUntitled())
	// What a purge leaves of a thread that nobody has answered is not worth a line.
	listed.Deleted = claimed.Deleted || listed.Posts == 1
	// A server could as well leave a thread out, so a hidden one is worth no signature checks.
	if known, ok := c.memory.thread(listed.Thread); err == nil && (!listed.Deleted || (ok && known.placement.Erasure == nil)) {
		_, err = c.learnPlacement(row.GetUntitled())
	}
	if err != nil || claimed.Alias != listed.Thread || claimed.Erasure == nil {
		return board.Errorf(board.ErrContradiction, "a server has deleted the title of %s without a signed act", listed.Thread)
	}
	return nil
}
