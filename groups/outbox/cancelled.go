package outbox

import (
	"slices"
	"strings"

	"kairan/board"
)

// The home's cache keeps the IDs of the last posts that were cancelled. So whoever
// waits for a post that has left the outbox can tell that from its having been sent.
const cancelledFile = "cancelled"

func (o *Outbox) noteCancelled(id string) error {
	return o.home.Cache().Update(cancelledFile, func(old []byte) []byte {
		ids := append(strings.Fields(string(old)), id)
		return []byte(strings.Join(ids[max(len(ids)-MaxEntries, 0):], " "))
	})
}

func (o *Outbox) checkNotCancelled(id string) error {
	if slices.Contains(strings.Fields(string(o.home.Cache().Load(cancelledFile))), id) {
		return board.Errorf(board.ErrAborted, "%s was cancelled", id).WithHint(hintList)
	}
	return nil
}
