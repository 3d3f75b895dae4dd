package client

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"kairan/board"
)

// Together these bound the pages that a verification holds in memory.
const (
	verifiedGroupsAtOnce  = 4
	verifiedThreadsAtOnce = 8 // in each group
)

// MaxFindings is how many faults of one copy are described. All are counted.
const MaxFindings = 10

// A Verdict is the state of a copy.
type Verdict string

// The verdicts.
const (
	Sound   Verdict = "ok"
	Behind  Verdict = "behind"  // it lacks confirmed posts, and did not catch up
	Silent  Verdict = "silent"  // it did not answer
	Damaged Verdict = "damaged" // it cannot be read, or fails a hash or a signature
	Differs Verdict = "differs" // it holds another history
)

func worse(a, b Verdict) Verdict {
	ranks := []Verdict{Sound, Behind, Silent, Damaged, Differs}
	return ranks[max(slices.Index(ranks, a), slices.Index(ranks, b))]
}

// A GroupReport is what [Client.Verify] found in one group.
type GroupReport struct {
	Group   board.GroupID
	Threads int
	Posts   int
	Copies  []*CopyReport // the full members, main first, and then the archive
	Trouble string        // why some threads could not be checked
}

// A CopyReport is one peer's part of a [GroupReport].
type CopyReport struct {
	Peer     board.PeerID
	Manager  bool
	Archive  bool
	Verdict  Verdict // the worst of its faults
	Faults   int
	Findings []string
}

// Sound reports whether every copy was checked, and has no fault.
func (g GroupReport) Sound() bool {
	return g.Trouble == "" && !slices.ContainsFunc(g.Copies, func(c *CopyReport) bool { return c.Verdict != Sound })
}

// Verify reads every copy of every thread in full, checks each hash and
// signature afresh, and compares the copies. What is wrong with them is part of
// the result, not an error.
func (c *Client) Verify(ctx context.Context) ([]GroupReport, error) {
	charter, managerErr := c.charter(ctx, c.lookupDeadline()) // with the newest rosters
	if charter.Seal == nil {
		return nil, managerErr
	}
	reports := make([]GroupReport, len(charter.Groups))
	inParallel(charter.Groups, verifiedGroupsAtOnce, func(i int, group board.GroupID) {
		reports[i] = (&audit{way: &way{Client: c, group: group}, managerErr: managerErr}).run(ctx)
	})
	return reports, ctx.Err()
}

// VerifyThread is [Client.Verify] for one thread.
func (c *Client) VerifyThread(ctx context.Context, alias board.Alias) ([]GroupReport, error) {
	thread, err := c.locate(ctx, c.lookupDeadline(), alias)
	if err != nil {
		return nil, err
	}
	a := &audit{way: c.wayTo(thread.placement)}
	a.managerErr = a.refresh(ctx, c.network.Now()) // for the newest roster
	return []GroupReport{a.run(ctx)}, ctx.Err()
}

// An audit verifies one group.
type audit struct {
	*way             // to the group, or to the one thread that is to be verified
	managerErr error // why nobody could show the way, if so
	roster     board.Roster
	holders    []*holder

	mu     sync.Mutex // guards the report, and the holders' reports and lags
	report GroupReport
}

// A holder is a peer with a copy of the group.
type holder struct {
	CopyReport
	counts map[board.Alias]board.Number // as it last listed them
	lags   []lag
	silent bool // it is asked no more
}

func (a *audit) run(ctx context.Context) GroupReport {
	var err error
	a.roster, err = a.route(ctx, a.lookupDeadline())
	if a.report.Group = a.group; err != nil {
		a.report.Trouble = fmt.Sprintf("its members are unknown: %v", err)
		return a.report
	}
	members, archive, _ := a.anyMember(a.roster) // it never fails
	for _, peer := range slices.Concat(members, archive) {
		h := &holder{CopyReport: CopyReport{Peer: peer, Manager: a.isManager(peer), Archive: a.isArchive(a.roster.Group, peer), Verdict: Sound}}
		a.holders, a.report.Copies = append(a.holders, h), append(a.report.Copies, &h.CopyReport)
	}
	a.eachHolder(func(h *holder) { a.takeStock(ctx, h) })
	inParallel(a.threads(), verifiedThreadsAtOnce, func(_ int, alias board.Alias) { a.checkThread(ctx, alias) })
	a.eachHolder(func(h *holder) { a.checkLags(ctx, h) })
	return a.report
}

func (a *audit) eachHolder(do func(*holder)) {
	inParallel(a.holders, len(a.holders), func(_ int, h *holder) { do(h) })
}

func inParallel[T any](items []T, atOnce int, do func(int, T)) {
	var all errgroup.Group
	all.SetLimit(atOnce)
	for i, item := range items {
		all.Go(func() error { do(i, item); return nil })
	}
	_ = all.Wait() // nothing fails
}

// threads returns those that any holder has.
func (a *audit) threads() (aliases []board.Alias) {
	if a.alias != (board.Alias{}) {
		return []board.Alias{a.alias}
	}
	for _, h := range a.holders {
		for alias := range h.counts {
			aliases = append(aliases, alias)
		}
	}
	slices.SortFunc(aliases, func(a, b board.Alias) int { return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Board, b.Board)) })
	return slices.Compact(aliases)
}

func (a *audit) fault(h *holder, verdict Verdict, format string, args ...any) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if verdict == Silent && h.silent {
		return
	}
	h.silent = h.silent || verdict == Silent
	h.Verdict = worse(h.Verdict, verdict)
	if h.Faults++; h.Faults <= MaxFindings {
		h.Findings = append(h.Findings, fmt.Sprintf(format, args...))
	}
}

func (a *audit) isSilent(h *holder) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return h.silent
}
