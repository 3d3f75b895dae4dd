package replica

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"kairan/board"
	"kairan/board/words"
	"kairan/groups/wire"
)

const (
	// maxSearchBytes is how much text one search reads before it gives up.
	maxSearchBytes = 256 << 20
	// likelyThreads have their sieves read one at a time, since they may have all
	// that is wanted. For the rest one scan is cheaper.
	likelyThreads = 8
)

// searchable is the machine's answer to a search: the threads to look through.
func (m *member) searchable(search *wire.Search, stale bool) *wire.Response {
	if _, err := board.ParseSearch(search.GetWords(), int(search.GetLimit())); err != nil {
		return wire.Refusal(err)
	}
	finds := &wire.Finds{Stale: stale}
	for _, card := range m.catalog {
		if name := board.Name(search.GetBoard()); search.Covers(card.ID) && !card.Placement.Deleted && (name == "" || name == card.Placement.Alias.Board) {
			finds.Threads = append(finds.Threads, &wire.Find{
				Placement: card.Placement.Seal, UpdatedMs: card.Updated.UnixMilli(),
				Thread: card.ID[:], Title: card.Placement.Title, Count: uint32(card.Head.Count),
			})
		}
	}
	return &wire.Response{Kind: &wire.Response_Finds{Finds: finds}}
}

// A hunt is one search of a group's disk.
type hunt struct {
	ledger
	late   func() bool
	query  words.Query
	folded words.Folded
	finds  *wire.Finds
	titled map[board.ThreadID]board.Number // the posts that stand for titles
	// What it may yet find, send and read.
	posts, bytes, reading int
}

// search replaces the threads to look through by what is found in them: titles
// first and then posts, each from the thread that was posted to last.
func (l ledger) search(ctx context.Context, search *wire.Search, finds *wire.Finds) (err error) {
	threads := finds.GetThreads()
	slices.SortStableFunc(threads, func(a, b *wire.Find) int { return cmp.Compare(b.GetUpdatedMs(), a.GetUpdatedMs()) })
	finds.Threads = nil
	h := &hunt{
		ledger: l, late: func() bool { return ctx.Err() != nil }, query: words.Parse(search.GetWords()), finds: finds, titled: map[board.ThreadID]board.Number{},
		posts: int(search.GetLimit()), bytes: maxPageBytes, reading: maxSearchBytes,
	}
	for _, t := range threads {
		if err == nil && !h.isOver() && h.matches([]byte(t.GetTitle())) {
			err = h.read(t, []run{{1, board.Number(t.GetCount())}}, true)
		}
	}
	excluded := map[board.ThreadID][]run{}
	for i := 0; i < len(threads) && err == nil && !h.isOver(); i++ {
		thread := board.From[board.ThreadID](threads[i].GetThread())
		if first, last := search.Bounds(); i < likelyThreads {
			err = h.exclude(excluded, thread[:], thread[:])
		} else if i == likelyThreads {
			clear(excluded)
			err = h.exclude(excluded, []byte{first}, []byte{last})
		}
		if err == nil && !h.isOver() {
			err = h.read(threads[i], complement(excluded[thread], board.Number(threads[i].GetCount())), false)
		}
	}
	return err
}

func (h *hunt) isOver() bool { return h.finds.GetMore() || h.finds.GetCut() }

func (h *hunt) matches(text []byte) bool {
	h.folded = words.Fold(h.folded, text)
	h.reading -= max(len(text), len(h.folded))
	return h.query.Matches(h.folded)
}

// A run is the posts from one to another.
type run struct{ from, to board.Number }

// exclude adds the posts that the sieves stop, of the threads whose IDs run from one prefix to another.
func (h *hunt) exclude(excluded map[board.ThreadID][]run, first, last []byte) error {
	prefix := h.shelf.sieves()
	return h.disk.Scan(prefix, slices.Concat(prefix, first), func(key, value []byte) bool {
		thread, before := board.ThreadID(key[len(prefix):]), block(numberIn(key)).before()
		if bytes.Compare(thread[:len(last)], last) > 0 {
			return false
		}
		if stored := storedSieve(value); len(stored) > 0 && !stored.sieve().Passes(h.query) {
			if runs := excluded[thread]; len(runs) > 0 && runs[len(runs)-1].to == before {
				runs[len(runs)-1].to += stored.covers()
			} else {
				excluded[thread] = append(runs, run{before + 1, before + stored.covers()})
			}
		}
		h.finds.Cut = h.late()
		return !h.isOver()
	})
}

// complement returns those of so many posts that are in none of the runs, which are in order.
func complement(runs []run, count board.Number) (rest []run) {
	next := board.Number(1)
	for _, r := range append(runs, run{count + 1, count + 1}) {
		if to := min(r.from-1, count); next <= to {
			rest = append(rest, run{next, to})
		}
		next = max(next, r.to+1)
	}
	return rest
}

// read finds posts of one thread. A title is shown by the first post that has any text.
func (h *hunt) read(t *wire.Find, runs []run, inTitle bool) error {
	thread := board.From[board.ThreadID](t.GetThread())
	find := &wire.Find{Placement: t.GetPlacement(), UpdatedMs: t.GetUpdatedMs(), InTitle: inTitle}
	for _, r := range runs {
		err := h.disk.Scan(h.shelf.posts(thread), h.shelf.post(thread, r.from), func(key, value []byte) bool {
			number, text := numberIn(key), board.TextIn(value)
			if number <= r.to && len(text) > 0 && number != h.titled[thread] && (inTitle || h.matches(text)) {
				if h.take(find, value); inTitle {
					h.titled[thread] = number
					return false
				}
			}
			h.finds.Cut = h.reading < 0 || h.late()
			return number < r.to && !h.isOver()
		})
		if err != nil || h.isOver() {
			return err
		}
	}
	return nil
}

func (h *hunt) take(find *wire.Find, post []byte) {
	if h.posts == 0 || h.bytes <= 0 {
		h.finds.More = true
		return
	}
	if len(find.GetPosts()) == 0 {
		h.finds.Threads, h.bytes = append(h.finds.Threads, find), h.bytes-len(find.GetPlacement())
	}
	find.Posts, h.posts, h.bytes = append(find.Posts, slices.Clone(post)), h.posts-1, h.bytes-len(post)
}
