package mutex

import (
	"time"

	"kairan/coord"
)

// poll puts one question to every node that is up, until all have answered.
type poll struct {
	asker    *member
	question coord.Message
	nodes    []standing
	retry    coord.Timer
}

type standing uint8

const (
	awaited standing = iota
	answered
	excused // for being Down
)

func (m *member) ask(now time.Time, kind coord.Kind, stamp uint64) *poll {
	p := &poll{asker: m, question: coord.Message{Kind: kind, Stamp: stamp}, nodes: make([]standing, m.Size)}
	p.restart(now)
	return p
}

// restart forgets the answers so far, and those still on their way.
func (p *poll) restart(now time.Time) {
	p.question.Serial = p.asker.newSerial(now)
	for n := range p.nodes {
		p.nodes[n] = excused
	}
	for _, n := range p.asker.Others() {
		p.nodes[n] = awaited
	}
	p.retry.Reset(now)
	p.asker.Broadcast(p.question)
}

// count records an answer. It may be called when no poll is open.
func (p *poll) count(from coord.Node, answer coord.Message) {
	if p != nil && answer.Serial == p.question.Serial {
		p.nodes[from] = answered
	}
}

// advance asks again when that is due, and reports whether all have answered.
// If a node dies or returns unheard the poll starts afresh, since that node may
// have handed something to one that had already answered.
func (p *poll) advance(now time.Time) bool {
	if p.outdated() {
		p.restart(now)
	}
	due := p.retry.Due(now, p.asker.Patience())
	if due {
		p.retry.Reset(now)
	}
	done := true
	for n, standing := range p.nodes {
		if standing == awaited {
			done = false
			if due {
				p.asker.Send(coord.Node(n), p.question)
			}
		}
	}
	return done
}

func (p *poll) outdated() bool {
	for i, standing := range p.nodes {
		n := coord.Node(i)
		if n != p.asker.Self && standing != answered && p.asker.Up(n) != (standing == awaited) {
			return true
		}
	}
	return false
}
