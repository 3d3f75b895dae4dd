package outbox

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"kairan/board"
	"kairan/groups/client"
	"kairan/groups/home"
)

const (
	// MaxEntries is how many posts may be waiting or refused.
	MaxEntries = 200
	// A sent post is remembered for those who still ask after it: briefly for a
	// program, and longer for a person, who may type it again unawares.
	keepSent      = time.Minute
	keepSentTyped = time.Hour
)

const hintList = "`kairan outbox` lists what is there"

// An Entry is a post in the outbox.
type Entry = home.OutboxEntry

// A Poster sends posts. A [client.Client] is one.
type Poster interface {
	Post(context.Context, board.Alias, client.Draft) (client.Receipt, error)
	NewThread(ctx context.Context, name board.Name, title string, draft client.Draft) (client.Receipt, error)
}

// An Outbox is one process's way to a home's outbox. It is safe for concurrent use.
type Outbox struct {
	home   home.Home
	poster Poster
	log    *slog.Logger

	progress chan struct{} // signals that a post was sent or refused

	mu sync.Mutex // also spares this process's goroutines from polling the file's lock
	// uncancelled ends at the next Cancel, and with it every try under way.
	uncancelled context.Context
	interrupt   context.CancelFunc
}

// New opens a home's outbox. It sends nothing until it is asked to.
func New(h home.Home, poster Poster, log *slog.Logger) *Outbox {
	o := &Outbox{home: h, poster: poster, log: log, progress: make(chan struct{}, 1)}
	o.uncancelled, o.interrupt = context.WithCancel(context.Background())
	return o
}

// List returns the posts that are waiting or refused, oldest first.
func (o *Outbox) List() ([]Entry, error) {
	entries, err := o.load()
	return slices.DeleteFunc(entries, isSent), err
}

// Find returns a post that is waiting or refused. It fails with [board.ErrAborted] for one that was cancelled.
func (o *Outbox) Find(id string) (Entry, error) {
	entries, err := o.load()
	if err != nil {
		return Entry{}, err
	}
	at, err := findUnsent(entries, id)
	if err != nil {
		return Entry{}, cmp.Or(o.checkNotCancelled(id), err)
	}
	return entries[at], nil
}

// Cancel removes a post that is waiting or refused. It cannot call back a try
// that has reached the group.
func (o *Outbox) Cancel(id string) (cancelled Entry, err error) {
	err = o.update(func(entries []Entry) ([]Entry, error) {
		at, err := findUnsent(entries, id)
		if err != nil {
			return nil, err
		}
		_ = o.noteCancelled(id) // a full disk must not keep anyone from cancelling
		o.interrupt()
		o.uncancelled, o.interrupt = context.WithCancel(context.Background())
		cancelled = entries[at]
		return slices.Delete(entries, at, at+1), nil
	})
	return cancelled, err
}

// News returns the posts that were sent or refused without their author's
// knowing, and takes the author as told.
func (o *Outbox) News() (news []Entry, err error) {
	err = o.amend(func(e *Entry) {
		if tell(e) {
			news = append(news, *e)
		}
	})
	return news, err
}

func tell(e *Entry) (isNews bool) {
	if isNews = e.Fate != home.Waiting && e.Told.IsZero(); isNews {
		e.Told = time.Now()
	}
	return isNews
}

func isSent(e Entry) bool { return e.Fate == home.Sent }

func findUnsent(entries []Entry, id string) (at int, err error) {
	switch at = slices.IndexFunc(entries, func(e Entry) bool { return e.ID == id }); {
	case at < 0:
		return 0, board.Errorf(board.ErrNotFound, "there is no post %.40q in the outbox", id).WithHint(hintList)
	case isSent(entries[at]):
		receipt := entries[at].Receipt
		return 0, board.Errorf(board.ErrNotFound, "%s has left the outbox: it is >>%d in %s", id, receipt.Number, receipt.Thread).
			WithHint("see it with `kairan read %s %d`", receipt.Thread, receipt.Number)
	}
	return at, nil
}

func (o *Outbox) load() (entries []Entry, err error) {
	err = o.amend(func(e *Entry) { entries = append(entries, *e) })
	return entries, err
}

// amend lets visit see and change each entry. On an empty outbox it costs one stat.
func (o *Outbox) amend(visit func(*Entry)) error {
	if !o.home.HasOutbox() {
		return nil
	}
	return o.update(func(entries []Entry) ([]Entry, error) {
		for i := range entries {
			visit(&entries[i])
		}
		return entries, nil
	})
}

func (o *Outbox) update(change func([]Entry) ([]Entry, error)) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.home.UpdateOutbox(func(entries []Entry) ([]Entry, error) { return change(forgetOld(entries)) })
}

// forgetOld drops the sent posts that nobody will ask after, and the oldest of
// them when the file holds twice the limit.
func forgetOld(entries []Entry) []Entry {
	excess := len(entries) - 2*MaxEntries
	return slices.DeleteFunc(entries, func(e Entry) bool {
		keep := keepSent
		if e.Typed {
			keep = keepSentTyped
		}
		forget := isSent(e) && (excess > 0 || time.Since(e.Settled) > keep)
		if forget {
			excess--
		}
		return forget
	})
}
