package txn

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"
	"time"

	"kairan/coord"
)

const (
	// A question is repeated ever more slowly, so as not to flood a slow link.
	firstResend   = 200 * time.Millisecond
	longestResend = 3200 * time.Millisecond
	// longestRest bounds the pause before another attempt.
	longestRest = 128 * time.Millisecond
)

type phase uint8

const (
	resting phase = iota // before an attempt
	fetching
	voting
	committed
)

// A run is the coordinator's part in one transaction.
type run struct {
	*Coordinator
	claimant
	job    Job
	phase  phase
	began  coord.Timer
	rested coord.Timer
	rest   time.Duration // the longest that the pause may be this time
	silent *SiteError    // the site that ended the last attempt by not voting
	broken bool

	// Of the present attempt.
	polled  coord.Timer // since the first vote
	legs    []*leg
	fetched map[Object]Item
	writes  []Write
	failure error // the program's, which counts once its reads are rechecked
}

// A leg is an attempt's dealings with one site.
type leg struct {
	Vote
	asked  *Message // nil once it is answered
	sent   coord.Timer
	resend time.Duration
}

func (r *run) leg(site Site) *leg {
	if at := slices.IndexFunc(r.legs, func(l *leg) bool { return l.Site == site }); at >= 0 {
		return r.legs[at]
	}
	return nil
}

func (r *run) ask(site Site, m Message) {
	l := r.leg(site)
	if l == nil {
		l = &leg{Vote: Vote{Site: site}}
		r.legs = append(r.legs, l)
	}
	m.ID, m.Age, m.Method = r.id, r.age, r.job.Method
	l.asked, l.sent, l.resend = &m, coord.Timer{}, firstResend/2
}

// awaited returns a site that has yet to answer, or nil.
func (r *run) awaited() *leg {
	if at := slices.IndexFunc(r.legs, func(l *leg) bool { return l.asked != nil }); at >= 0 {
		return r.legs[at]
	}
	return nil
}

func (r *run) serve(now time.Time) {
	switch awaited, late := r.awaited(), r.phase != committed && r.began.Due(now, r.job.Patience); {
	case late && r.silent != nil:
		r.fail(r.silent)
	case late && r.rest > 0:
		r.fail(ErrContention)
	case late && awaited != nil:
		r.fail(&SiteError{Site: awaited.Site})
	case awaited != nil && r.job.Poll > 0 && r.hasVotes() && r.polled.Due(now, r.job.Poll):
		r.job.Poll, r.silent, r.rest = 2*r.job.Poll, &SiteError{Site: awaited.Site}, longestRest
		r.abort()
		r.rested.Reset(now)
	case awaited != nil:
	case r.phase == resting && r.rested.Due(now, r.pause()):
		r.id = ID(r.clock.Next())
		r.age, r.phase, r.fetched = cmp.Or(r.age, r.id), fetching, map[Object]Item{}
		r.execute()
	case r.phase == fetching:
		r.execute()
	case r.phase == voting:
		r.decide()
	case r.phase == committed:
		r.end()
		r.log.Forget(r.id, !r.broken)
	}
	for _, l := range r.legs {
		if l.asked != nil && l.sent.Due(now, l.resend) {
			l.sent.Reset(now)
			l.resend = min(2*l.resend, longestResend)
			r.send(l.Site, *l.asked)
		}
	}
}

func (r *run) hasVotes() bool {
	return r.phase == voting && slices.ContainsFunc(r.legs, func(l *leg) bool { return l.asked == nil })
}

// pause scatters rivals by their stamps, since there is no chance to draw on.
func (r *run) pause() time.Duration {
	const goldenRatio = 0x9e3779b97f4a7c15
	pause, _ := bits.Mul64(uint64(r.id)*goldenRatio, uint64(r.rest))
	return time.Duration(pause)
}

// execute runs the program, and asks for what it lacks or else for votes.
func (r *run) execute() {
	w := newWorkspace(r.apply, r.fetched)
	if r.failure = r.job.Program(w); r.failure == nil && w.over {
		r.failure = ErrEnded
	}
	switch {
	case len(w.lacking) > 0:
		r.fetch(w.lacking)
		return
	case r.failure != nil && len(r.fetched) <= 1:
		r.fail(r.failure) // a single value was true when it was read
		return
	case r.failure != nil:
		w.Abort()
	}
	r.phase, r.writes = voting, w.writes
	sites := make([]Site, len(r.legs))
	for i, l := range r.legs {
		sites[i] = l.Site
	}
	for _, site := range sites {
		r.ask(site, Message{Kind: Prepare, Items: w.ballot(site), Sites: sites})
	}
}

func (r *run) fetch(lacking map[Object]Mode) {
	items := map[Site][]Item{}
	for _, object := range slices.SortedFunc(maps.Keys(lacking), func(a, b Object) int { return cmp.Compare(a.Key, b.Key) }) {
		items[object.Site] = append(items[object.Site], Item{Key: object.Key, Mode: lacking[object]})
	}
	for _, site := range slices.Sorted(maps.Keys(items)) {
		r.ask(site, Message{Kind: Access, Items: items[site]})
	}
}

func (r *run) receive(now time.Time, l *leg, m Message) {
	switch {
	case r.phase == committed && m.Kind == Done:
		l.asked = nil
	case r.phase == committed && (m.Kind == Granted || m.Kind == Yes):
		r.send(l.Site, Message{Kind: Commit, ID: r.id, Mark: l.Mark})
	case r.phase == committed || l.asked == nil:
	case m.Kind == Conflict:
		r.abort()
		r.rested.Reset(now)
		r.rest, r.silent = min(max(2*r.rest, time.Millisecond), longestRest), nil
	case m.Kind == Refused:
		r.fail(&SiteError{Site: l.Site, Reason: m.Reason})
	case m.Kind == Granted && r.phase == fetching:
		r.takeValues(l, m.Items)
	case m.Kind == Yes && r.phase == voting:
		if !r.hasVotes() {
			r.polled.Reset(now)
		}
		for _, item := range m.Items {
			r.fetched[Object{l.Site, item.Key}] = item
		}
		l.asked, l.Mark = nil, m.Mark
	}
}

// takeValues keeps the first value of each object, so that reads are repeatable.
func (r *run) takeValues(l *leg, granted []Item) {
	same := func(a, b Item) bool { return a.Key == b.Key && a.Mode == b.Mode }
	if !slices.EqualFunc(granted, l.asked.Items, same) {
		return // it answers an earlier access
	}
	for _, item := range granted {
		object := Object{l.Site, item.Key}
		if first, ok := r.fetched[object]; ok {
			item.Value = first.Value
		}
		r.fetched[object] = item
	}
	l.asked = nil
}

func (r *run) decide() {
	err := r.failure
	if err == nil {
		err = r.replay()
	}
	if err == nil {
		err = r.job.Commit(r.id, r.writes)
	}
	if err != nil {
		r.fail(err)
		return
	}
	decision := Decision{ID: r.id}
	for _, l := range r.legs {
		decision.Votes = append(decision.Votes, l.Vote)
	}
	r.log.Decide(decision)
	r.announce(decision)
}

// replay works out what each write leaves, from the values that the sites have pinned.
func (r *run) replay() (err error) {
	for i := range r.writes {
		write := &r.writes[i]
		if write.Value, err = r.apply(r.fetched[write.Object].Value, write.Change); err != nil {
			return &SiteError{Site: write.Object.Site, Reason: err.Error()}
		}
		r.fetched[write.Object] = Item{Value: write.Value}
	}
	return nil
}

func (r *run) announce(decision Decision) {
	r.phase, r.job, r.fetched, r.writes = committed, Job{}, nil, nil
	for _, vote := range decision.Votes {
		r.ask(vote.Site, Message{Kind: Commit, Mark: vote.Mark})
		r.leg(vote.Site).Mark = vote.Mark
	}
}

// abort ends the attempt. It logs nothing: a site that misses the word will ask.
func (r *run) abort() {
	for _, l := range r.legs {
		r.send(l.Site, Message{Kind: Abort, ID: r.id})
	}
	r.phase, r.legs = resting, nil
}

func (r *run) fail(cause error) {
	r.abort()
	r.end()
	r.job.Fail(cause)
}

func (r *run) end() { r.runs = slices.DeleteFunc(r.runs, func(other *run) bool { return other == r }) }
