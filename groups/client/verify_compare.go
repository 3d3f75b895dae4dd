package client

import (
	"context"
	"fmt"
	"slices"
	"time"

	"kairan/board"
)

// catchUpWithin is how long a copy may take to get what another has. It outlasts
// the 5 s by which the archive may trail.
const catchUpWithin = 7 * time.Second

// A history is the links of one copy of a thread, all checked.
type history struct {
	holder *holder
	links  []board.Hash
}

func (h history) head() board.Head {
	if len(h.links) == 0 {
		return board.Head{}
	}
	return board.Head{Count: board.Number(len(h.links)), Link: h.links[len(h.links)-1]}
}

func (h history) reaches(head board.Head) bool {
	return head.Count == 0 || (int(head.Count) <= len(h.links) && h.links[head.Count-1] == head.Link)
}

func (h history) contradicts(head board.Head) bool {
	return int(head.Count) <= len(h.links) && !h.reaches(head)
}

// A lag is a thread of which a copy had less than is known to be confirmed.
type lag struct {
	thread    view
	has, owes board.Head
}

func (a *audit) checkThread(ctx context.Context, alias board.Alias) {
	thread, known := a.memory.thread(alias)
	err := a.managerErr
	if !known && err == nil {
		thread, err = a.locate(ctx, a.lookupDeadline(), alias)
		known = err == nil
	}
	if !known {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.report.Trouble = fmt.Sprintf("some threads, such as %s, could not be checked: %v", alias, err)
		return
	}
	signed := signatures{}
	var histories []history
	for _, h := range a.holders {
		if h.counts[alias] == 0 && !a.isSilent(h) {
			histories = append(histories, history{holder: h})
		} else if links, ok := a.readCopy(ctx, h, thread, board.Head{}, signed); ok {
			histories = append(histories, history{h, links})
		}
	}
	a.compare(thread, histories)
}

// compare holds each history to what this home has seen, and to the history that
// most of the others lead up to.
func (a *audit) compare(thread view, histories []history) {
	alias := thread.placement.Alias
	histories = slices.DeleteFunc(histories, func(h history) bool {
		contradicts := h.contradicts(thread.read) || h.contradicts(thread.posted)
		if contradicts {
			a.fault(h.holder, Differs, "%s: it contradicts the posts as this home saw them", alias)
		}
		return contradicts
	})
	best := bestSupported(histories)
	owed := slices.MaxFunc([]board.Head{best.head(), thread.read, thread.posted}, func(a, b board.Head) int { return int(a.Count) - int(b.Count) })
	for _, h := range histories {
		if !best.reaches(h.head()) {
			same := 0
			for h.links[same] == best.links[same] {
				same++
			}
			a.fault(h.holder, Differs, "%s: from post %d on, it differs from the copy of %s", alias, same+1, best.holder.Peer.Short())
		} else if h.head().Count < owed.Count {
			a.mu.Lock()
			h.holder.lags = append(h.holder.lags, lag{thread: thread, has: h.head(), owes: owed})
			a.mu.Unlock()
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.report.Threads++
	a.report.Posts += len(best.links)
}

// bestSupported returns a history that no other extends.
func bestSupported(histories []history) (best history) {
	most := 0
	for _, candidate := range histories {
		support := 0
		for _, other := range histories {
			if candidate.reaches(other.head()) {
				support++
			}
		}
		if support > most {
			best, most = candidate, support
		}
	}
	return best
}

// checkLags gives a copy time to get what it lacked, and then checks that too.
func (a *audit) checkLags(ctx context.Context, h *holder) {
	stillLags := func(l lag) bool { return h.counts[l.thread.placement.Alias] < l.owes.Count }
	deadline := a.network.Now().Add(catchUpWithin)
	for pause := firstPause; !a.isSilent(h) && slices.ContainsFunc(h.lags, stillLags) && a.network.Now().Before(deadline); pause = min(2*pause, longestPause) {
		if a.network.Sleep(ctx, pause) != nil {
			return
		}
		a.takeStock(ctx, h)
	}
	inParallel(h.lags, verifiedThreadsAtOnce, func(_ int, l lag) {
		var links []board.Hash
		alias, ok := l.thread.placement.Alias, !a.isSilent(h)
		if !stillLags(l) {
			links, ok = a.readCopy(ctx, h, l.thread, l.has, signatures{})
		}
		switch missing := int(l.owes.Count - l.has.Count); {
		case !ok:
		case len(links) < missing:
			a.fault(h, Behind, "%s: it has %d of the posts, and should have %d", alias, max(h.counts[alias], l.has.Count), l.owes.Count)
		case links[missing-1] != l.owes.Link:
			a.fault(h, Differs, "%s: after post %d, it differs from the other copies", alias, l.has.Count)
		}
	})
}
