package sim

import (
	"maps"
	"slices"
	"time"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/wire"
)

// A driver runs one machine for one life of a node.
type driver struct {
	node    *node
	life    *process
	machine groups.Machine
	disk    *disk
	tend    func()

	ticks      int
	flushing   bool
	unsynced   []groups.Output
	lastTicket groups.Ticket
	askers     map[groups.Ticket]func(*wire.Response)
}

func newDriver(n *node, machine groups.Machine, disk *disk, tend func()) *driver {
	d := &driver{node: n, life: n.process, machine: machine, disk: disk, tend: tend, askers: map[groups.Ticket]func(*wire.Response){}}
	d.tickAfter(n.between(0, groups.TickInterval))
	return d
}

func (d *driver) after(delay time.Duration, do func()) {
	d.node.after(delay, func() { d.node.within(d.life, do) })
}

// tickAfter replaces the next tick.
func (d *driver) tickAfter(delay time.Duration) {
	d.ticks++
	planned := d.ticks
	d.after(delay, func() {
		if d.ticks == planned {
			d.tick()
		}
	})
}

func (d *driver) tick() {
	d.machine.Tick(d.node.now())
	d.flush()
	if d.node.dozing {
		d.tickAfter(groups.ReportInterval)
	} else {
		d.tickAfter(groups.TickInterval)
	}
	d.tend()
}

// step feeds the machine. It flushes at once, or a little later, so that events
// also reach the machine several at a time.
func (d *driver) step(event func()) {
	const deferred = 0.2
	event()
	switch {
	case d.flushing:
	case d.node.chance(deferred):
		d.flushing = true
		d.after(d.node.between(0, 2*time.Millisecond), d.flush)
	default:
		d.flush()
	}
}

func (d *driver) flush() {
	n := d.node
	d.flushing = false
	output := d.machine.Flush(n.now())
	if output.Err != nil {
		n.fail("%s stopped: %w", n.name, output.Err)
		return
	}
	if output.More {
		d.after(0, d.flush)
	}
	for _, note := range output.Notes {
		n.log("%s: %s", n.name, note.Sentence)
		n.auditor.notes = append(n.auditor.notes, note.Sentence)
	}
	for _, letter := range output.Letters {
		n.auditor.overhear(n, letter)
		n.send(n.byPeer[letter.To], letter.Message)
	}
	if len(output.Save) > 0 {
		if d.unsynced = append(d.unsynced, output); len(d.unsynced) == 1 {
			d.after(n.syncTime(), d.sync)
		}
	}
	for _, answer := range output.Answers {
		respond, open := d.askers[answer.Ticket]
		if !open {
			n.fail("%s answered a question twice", n.name)
			return
		}
		delete(d.askers, answer.Ticket)
		respond(answer.Response)
	}
}

// sync makes the oldest writes durable.
func (d *driver) sync() {
	last := d.writeOut(1 + d.node.IntN(len(d.unsynced)))
	if len(d.unsynced) > 0 {
		d.after(d.node.syncTime(), d.sync)
	}
	d.step(func() { d.machine.Saved(last) })
}

func (d *driver) writeOut(count int) (last groups.WriteID) {
	for _, output := range d.unsynced[:count] {
		d.disk.Write(output.Save)
		last = output.Write
	}
	d.unsynced = d.unsynced[count:]
	return last
}

// crash answers each open question with nil, as a closing connection would.
func (d *driver) crash() {
	d.writeOut(d.node.IntN(len(d.unsynced) + 1))
	for _, ticket := range slices.Sorted(maps.Keys(d.askers)) {
		d.askers[ticket](nil)
	}
}

func (d *driver) ask(from board.Caller, request *wire.Request, respond func(*wire.Response)) {
	d.lastTicket++
	d.askers[d.lastTicket] = respond
	question := groups.Question{Ticket: d.lastTicket, From: from, Request: request}
	d.step(func() { d.machine.Ask(d.node.now(), question) })
}
