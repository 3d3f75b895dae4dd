package replica

import (
	"slices"
	"time"

	"kairan/board"
	"kairan/coord/detect"
	"kairan/groups"
	"kairan/groups/wire"
)

const (
	// A member watches closely just after a post, since another is likely, and
	// for longer while one is waiting.
	alertAfterPost   = 250 * time.Millisecond
	alertWhileWaited = 5 * time.Second
	// holdWatcher is how long a client's watch waits for the roster to change.
	holdWatcher = 2 * time.Second
)

// A lookout watches the other members of the ring.
type lookout struct {
	links    []*link // by place; nil for this member
	stirred  detect.Instant
	watchers []watcher
}

type link struct {
	detect.Link
	peer board.PeerID
}

// A watcher is a client that some other member has kept waiting.
type watcher struct {
	groups.Question
	until time.Time
}

// watchRing keeps what is known of the links to those who are still members.
func (m *member) watchRing() {
	var links []*link
	if m.council != nil {
		links = make([]*link, len(m.roster.Members))
	}
	for place := range links {
		if peer := m.roster.Members[place].Peer; peer != m.self {
			if links[place] = m.linkTo(peer); links[place] == nil {
				links[place] = &link{peer: peer}
			}
		}
	}
	m.links = links
}

func (l *lookout) linkTo(peer board.PeerID) *link {
	if at := slices.IndexFunc(l.links, func(l *link) bool { return l != nil && l.peer == peer }); at >= 0 {
		return l.links[at]
	}
	return nil
}

func (l *lookout) isDown(place int) bool {
	return place >= 0 && place < len(l.links) && l.links[place] != nil && l.links[place].Down()
}

// patience is how long the slowest member that is up may take to answer.
func (l *lookout) patience() time.Duration {
	longest := groups.TickInterval
	for _, link := range l.links {
		if link != nil && !link.Down() {
			longest = max(longest, link.Patience())
		}
	}
	return longest
}

// stir notes that someone is posting or waiting.
func (m *member) stir() { m.stirred = m.clock.At() }

func (m *member) urgent() bool {
	alert := alertAfterPost
	if len(m.window)+len(m.writers.queued)+len(m.watchers) > 0 {
		alert = alertWhileWaited
	}
	return m.clock.At()-m.stirred < alert
}

func (m *member) ping() {
	at, urgent := m.clock.At(), m.urgent()
	for _, link := range m.links {
		if link == nil {
			continue
		}
		if link.Judge(at, urgent); link.Due(at, urgent) {
			link.Ping(at)
			m.sendRing(link.peer, &wire.Ring{Kind: &wire.Ring_Ping{Ping: &wire.Ping{Sent: int64(at)}}})
		}
	}
}

func (m *member) unreachable(now time.Time, peer board.PeerID) {
	if link := m.linkTo(peer); link != nil {
		link.Refuse(m.clock.At())
		link.Judge(m.clock.At(), m.urgent())
		m.council.tick(now)
	}
}

func (m *member) takeWatcher(now time.Time, question groups.Question) {
	if len(m.watchers) >= maxReaders {
		m.refuse(question, m.errCrowded())
		return
	}
	m.watchers = append(m.watchers, watcher{question, now.Add(holdWatcher)})
	m.stir()
}

func (m *member) answerWatchers(now time.Time) {
	m.watchers = slices.DeleteFunc(m.watchers, func(w watcher) bool {
		done := board.Epoch(w.Request.GetEpoch()) < m.roster.Epoch || !now.Before(w.until) || m.place() < 0
		if done {
			m.answer(w.Question, &wire.Response{})
		}
		return done
	})
}
