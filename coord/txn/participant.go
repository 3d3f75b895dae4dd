package txn

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"kairan/coord"
)

const (
	// lease is how long locks outlive the last word from or to the coordinator,
	// before a vote. So a transaction that is stuck elsewhere holds nobody up here.
	lease = time.Second
	// inquireEvery is how often a vote is repeated while no decision comes.
	inquireEvery = 500 * time.Millisecond
	// maxGuests bounds the transactions that a site takes part in at once.
	maxGuests = 1024
)

// ErrNotYet is a [Resource]'s way to put a vote off.
var ErrNotYet = errors.New("the site is not ready to vote")

// A Resource is a site's objects and its log.
type Resource interface {
	// Load returns an object's value.
	Load(Key) Value
	// Vet has the last word before a vote: nil, [ErrNotYet] or why not.
	Vet(Record) error
	// Log saves a record before its vote, under a mark never given before.
	Log(Record) Mark
	// Settle saves the decision on a record and, for a commit, in the same atomic
	// write, gives the objects their new values.
	Settle(record Record, commit bool)
}

// A Participant is one site's part in all transactions.
type Participant struct {
	resource Resource
	apply    Apply
	send     func(Message)

	controls [methods]control
	pins     *locks   // of those that have voted
	guests   []*guest // oldest first
	deferred line     // what Interject has refused since the last Serve
}

// A line is what those who wait want of each object. Nobody may overtake them,
// or readers who overlap could keep a writer out for ever.
type line map[Key]Mode

func (l line) bars(item Item) bool {
	return l[item.Key] != 0 && max(l[item.Key], item.Mode) == Exclusive
}

func (l line) join(items []Item) {
	for _, item := range items {
		l[item.Key] = max(l[item.Key], item.Mode, modeFor(item.Changes))
	}
}

// A guest is an attempt, as a site knows it.
type guest struct {
	claimant
	asking   *Message // an access or a prepare that has to wait
	admitted map[Key]bool
	voted    *Record
	heard    coord.Timer
}

// NewParticipant resumes from the logged records that have no decision. It pins
// their objects, and asks the coordinator what became of them.
func NewParticipant(resource Resource, apply Apply, send func(Message), undecided []Record) *Participant {
	p := &Participant{resource: resource, apply: apply, send: send, pins: newLocks(), deferred: line{}}
	for method := range methods {
		p.controls[method] = newControl(method)
	}
	for _, record := range undecided {
		g := p.guest(claimant{record.ID, record.Age})
		p.pin(g, record)
	}
	return p
}

// Idle reports whether no transaction holds or wants anything here.
func (p *Participant) Idle() bool { return len(p.guests) == 0 }

// Pinned reports whether an object must not change until a decision comes.
func (p *Participant) Pinned(key Key) bool { return !p.pins.interject(key) }

// Interject reports whether the host may change an object at once, as a
// transaction of that one write. If not, it keeps its place in line by asking
// again before each [Participant.Serve].
func (p *Participant) Interject(key Key) bool {
	busy := p.Pinned(key) || slices.ContainsFunc(p.controls[:], func(c control) bool { return !c.interject(key) })
	if busy {
		p.deferred[key] = Exclusive
	}
	return !busy
}

// Receive takes a message from the coordinator. [Participant.Serve] is to follow.
func (p *Participant) Receive(now time.Time, m Message) {
	at, known := p.find(m.ID)
	switch m.Kind {
	case Access, Prepare:
		if m.Method >= methods || (!known && len(p.guests) >= maxGuests) {
			p.send(Message{Kind: Conflict, ID: m.ID})
			return
		}
		g := p.guest(claimant{m.ID, m.Age})
		if g.heard.Reset(now); g.voted != nil {
			p.sendVote(g)
		} else if g.asking == nil || g.asking.Kind != Prepare {
			g.asking = &m
		}
	case Commit, Abort:
		if known {
			// A late prepare may have been voted on again after the commit.
			g := p.guests[at]
			p.dismiss(g, m.Kind == Commit && g.voted != nil && g.voted.Mark == m.Mark)
		}
		if m.Kind == Commit {
			p.send(Message{Kind: Done, ID: m.ID})
		}
	}
}

// Serve answers all that need wait no longer, oldest first. It is to be called
// often, and after any change to the resource.
func (p *Participant) Serve(now time.Time) {
	for again := true; again; {
		before, ahead := len(p.guests), maps.Clone(p.deferred)
		for _, g := range slices.Clone(p.guests) {
			if p.serve(now, g, ahead); g.asking != nil {
				ahead.join(g.asking.Items)
			}
		}
		again = len(p.guests) < before
	}
	clear(p.deferred)
}

func (p *Participant) serve(now time.Time, g *guest, ahead line) {
	switch {
	case g.voted != nil:
		if g.heard.Due(now, inquireEvery) {
			g.heard.Reset(now)
			p.sendVote(g)
		}
	case g.heard.Due(now, lease):
		p.dismiss(g, false)
	case g.asking == nil:
	case g.asking.Kind == Access:
		p.access(now, g, ahead)
	default:
		p.prepare(g)
	}
}

func (p *Participant) access(now time.Time, g *guest, ahead line) {
	control, result := p.controls[g.asking.Method], proceed
	for _, item := range g.asking.Items {
		// Those who have voted wait for no access, so anyone may wait for them.
		result = max(result, control.judge(g.claimant, item.Key, item.Mode), min(wait, p.pins.judge(g.claimant, item.Key, item.Mode)))
	}
	// To wait for an older one could deadlock, so one that would overtake starts again.
	overtakes := func(item Item) bool { return !g.admitted[item.Key] && ahead.bars(item) }
	if result == proceed && slices.ContainsFunc(g.asking.Items, overtakes) {
		result = restart
	}
	if !p.mayProceed(g, result) {
		return
	}
	granted := Message{Kind: Granted, ID: g.id}
	for _, item := range g.asking.Items {
		control.admit(g.claimant, item.Key, item.Mode)
		g.admitted[item.Key] = true
		granted.Items = append(granted.Items, Item{Key: item.Key, Mode: item.Mode, Value: p.resource.Load(item.Key)})
	}
	g.asking = nil
	g.heard.Reset(now)
	p.send(granted)
}

func (p *Participant) prepare(g *guest) {
	result := proceed
	for _, item := range g.asking.Items {
		result = max(result, p.pins.judge(g.claimant, item.Key, modeFor(item.Changes)))
	}
	if !p.mayProceed(g, result) {
		return
	}
	record, holds := p.recheck(g)
	if !holds {
		p.turnBack(g, Message{Kind: Conflict})
		return
	}
	switch err := p.resource.Vet(record); {
	case errors.Is(err, ErrNotYet):
	case err != nil:
		p.turnBack(g, Message{Kind: Refused, Reason: err.Error()})
	default:
		record.Mark = p.resource.Log(record)
		p.pin(g, record)
		p.sendVote(g)
	}
}

// recheck reports whether what was read still holds, and the changes still apply.
func (p *Participant) recheck(g *guest) (_ Record, holds bool) {
	record := Record{ID: g.id, Age: g.age, Sites: g.asking.Sites}
	for _, item := range g.asking.Items {
		old := p.resource.Load(item.Key)
		if item.Read && !bytes.Equal(old, item.Value) {
			return Record{}, false
		}
		update := Update{Key: item.Key, Old: old, New: old, Changes: item.Changes}
		for _, change := range item.Changes {
			var err error
			if update.New, err = p.apply(update.New, change); err != nil {
				return Record{}, false
			}
		}
		record.Updates = append(record.Updates, update)
	}
	return record, true
}

func modeFor(changes []Change) Mode {
	if len(changes) > 0 {
		return Exclusive
	}
	return Shared
}

func (p *Participant) pin(g *guest, record Record) {
	g.asking, g.voted = nil, &record
	for _, update := range record.Updates {
		p.pins.admit(g.claimant, update.Key, modeFor(update.Changes))
	}
}

func (p *Participant) sendVote(g *guest) {
	yes := Message{Kind: Yes, ID: g.id, Mark: g.voted.Mark, Sites: g.voted.Sites}
	for _, update := range g.voted.Updates {
		if len(update.Changes) > 0 {
			yes.Items = append(yes.Items, Item{Key: update.Key, Value: update.Old})
		}
	}
	p.send(yes)
}

func (p *Participant) mayProceed(g *guest, result verdict) bool {
	if result == restart {
		p.turnBack(g, Message{Kind: Conflict})
	}
	return result == proceed
}

func (p *Participant) turnBack(g *guest, no Message) {
	no.ID = g.id
	p.dismiss(g, false)
	p.send(no)
}

func (p *Participant) dismiss(g *guest, commit bool) {
	if g.voted != nil {
		p.resource.Settle(*g.voted, commit)
	}
	g.asking = nil
	p.pins.release(g.id)
	for _, control := range p.controls {
		control.release(g.id)
	}
	at, _ := p.find(g.id)
	p.guests = slices.Delete(p.guests, at, at+1)
}

func (p *Participant) find(id ID) (at int, found bool) {
	at = slices.IndexFunc(p.guests, func(g *guest) bool { return g.id == id })
	return at, at >= 0
}

// guest finds a guest, or takes it in at its place by age.
func (p *Participant) guest(who claimant) *guest {
	if at, found := p.find(who.id); found {
		return p.guests[at]
	}
	at, _ := slices.BinarySearchFunc(p.guests, who.age, func(g *guest, age ID) int { return cmp.Compare(g.age, age) })
	p.guests = slices.Insert(p.guests, at, &guest{claimant: who, admitted: map[Key]bool{}})
	return p.guests[at]
}
