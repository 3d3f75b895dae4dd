package txn

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"kairan/coord"
)

// lifeBits is the room for counting attempts within one life of the coordinator.
const lifeBits = 36

// Life returns that of the coordinator which gave out the ID. A host that may have
// been replaced must keep the messages of later lives from its coordinator, which
// would take those transactions for aborted.
func (id ID) Life() uint32 { return uint32(id >> lifeBits) }

// ErrContention is the failure of a transaction that has conflicted, and then run out of time.
var ErrContention = errors.New("other transactions kept getting in its way")

// A SiteError is the failure of a transaction that one site did not go along with.
type SiteError struct {
	Site   Site
	Reason string // why it refused; empty if it did not answer in time
}

func (e *SiteError) Error() string {
	if e.Reason == "" {
		return fmt.Sprintf("site %d did not answer in time", e.Site)
	}
	return fmt.Sprintf("site %d refused: %s", e.Site, e.Reason)
}

// A Job is a transaction to run. Either Commit succeeds or Fail is called, once.
// Its functions must not call the coordinator's Receive, Abandon or Serve.
type Job struct {
	Method Method
	// Patience is how long it may take to be decided, with all of its attempts.
	Patience time.Duration
	// Poll is how long those that have voted are kept waiting for the rest, before
	// the attempt lets go of them and starts again. It doubles each time. 0 is for ever.
	Poll time.Duration
	// Program reads and writes, and returns an error to abort. It is run anew
	// whenever objects have been fetched, and for each attempt. If it aborts the
	// workspace and returns nil, the job fails with [ErrEnded].
	Program func(*Workspace) error
	// Commit is called when all have voted yes, and may still refuse. What it saves
	// must share an atomic write with the decision, which is logged next.
	Commit func(ID, []Write) error
	// Fail says why nothing has changed.
	Fail func(error)
}

// A Log keeps a coordinator's decisions.
type Log interface {
	// Decide saves a commit.
	Decide(Decision)
	// Forget deletes one. It is whole unless a site was abandoned before it had heard.
	Forget(id ID, whole bool)
}

// A Coordinator runs transactions, and sees each commit through.
type Coordinator struct {
	apply Apply
	log   Log
	send  func(Site, Message)
	clock coord.Clock
	runs  []*run
}

// NewCoordinator resumes from the logged decisions that are not forgotten. Each
// life must have a higher number than the last, and below 2²⁸.
func NewCoordinator(life uint32, log Log, apply Apply, send func(Site, Message), decided []Decision) *Coordinator {
	c := &Coordinator{apply: apply, log: log, send: send, clock: coord.NewClock(0, 1)}
	c.clock.Witness(uint64(life) << lifeBits)
	for _, decision := range decided {
		r := &run{Coordinator: c, claimant: claimant{id: decision.ID}}
		r.announce(decision)
		c.runs = append(c.runs, r)
	}
	return c
}

// Run starts a job. [Coordinator.Serve] is to follow.
func (c *Coordinator) Run(now time.Time, job Job) {
	r := &run{Coordinator: c, job: job}
	r.began.Reset(now)
	c.runs = append(c.runs, r)
}

// Running returns how many transactions are undecided, or not yet heard of by all.
func (c *Coordinator) Running() int { return len(c.runs) }

// Unfinished reports whether some participant has yet to log a commit.
func (c *Coordinator) Unfinished(id ID) bool { return c.find(id) != nil }

// Involves reports whether any running transaction has a part at a site.
func (c *Coordinator) Involves(site Site) bool {
	return slices.ContainsFunc(c.runs, func(r *run) bool { return r.leg(site) != nil })
}

// Receive takes a participant's message. [Coordinator.Serve] is to follow.
func (c *Coordinator) Receive(now time.Time, from Site, m Message) {
	if r := c.find(m.ID); r != nil && r.leg(from) != nil {
		r.receive(now, r.leg(from), m)
	} else if m.Kind == Granted || m.Kind == Yes {
		c.send(from, Message{Kind: Abort, ID: m.ID})
	}
}

// Remind has all that a site has not answered sent again, as when it has restarted.
func (c *Coordinator) Remind(site Site) {
	for _, r := range c.runs {
		if l := r.leg(site); l != nil {
			l.sent = coord.Timer{}
		}
	}
}

// Abandon gives up on a site that is gone for good. Its part in any commit that
// it has not logged is lost.
func (c *Coordinator) Abandon(site Site) {
	for _, r := range slices.Clone(c.runs) {
		switch l := r.leg(site); {
		case l == nil:
		case r.phase != committed:
			r.fail(&SiteError{Site: site})
		case l.asked != nil:
			l.asked, r.broken = nil, true
		}
	}
}

// Serve takes every transaction as far as it can go. It is to be called often.
func (c *Coordinator) Serve(now time.Time) {
	for _, r := range slices.Clone(c.runs) {
		r.serve(now)
	}
}

func (c *Coordinator) find(id ID) *run {
	if at := slices.IndexFunc(c.runs, func(r *run) bool { return r.id == id && r.phase != resting }); at >= 0 {
		return c.runs[at]
	}
	return nil
}
