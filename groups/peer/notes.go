package peer

import (
	"context"
	"log/slog"

	"kairan/board"
	"kairan/groups"
)

// EventKey is the first attribute of a log record that is a machine's note. The
// message of such a record says all that its attributes do.
const EventKey = "event"

func logNote(log *slog.Logger, note groups.Note) {
	ctx := context.Background()
	if !log.Enabled(ctx, note.Event.Level) {
		return
	}
	attrs := []slog.Attr{slog.String(EventKey, note.Event.Name)}
	attrs = appendIfSet(attrs, "group", note.Group)
	attrs = appendIfSet(attrs, "epoch", note.Epoch)
	attrs = appendIfSet(attrs, "peer", note.Peer)
	attrs = appendIfSet(attrs, "term", note.Term)
	attrs = appendIfSet(attrs, "thread", note.Thread)
	attrs = appendIfSet(attrs, "why", note.Why)
	if note.Author != (board.AuthorID{}) {
		attrs = append(attrs, slog.String("author", note.Author.String()))
	}
	log.LogAttrs(ctx, note.Event.Level, note.Sentence, attrs...)
}

func appendIfSet[T comparable](attrs []slog.Attr, key string, value T) []slog.Attr {
	var unset T
	if value == unset {
		return attrs
	}
	return append(attrs, slog.Any(key, value))
}
