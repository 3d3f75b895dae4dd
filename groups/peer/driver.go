package peer

import (
	"context"
	"log/slog"
	"time"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/wire"
	"kairan/storage"
)

// eventBacklog is how many events may wait for a machine before their senders must.
const eventBacklog = 1024

// A driver runs a machine on the real clock, network and disk. One goroutine
// steps the machine and another writes, so a sync holds up nothing else. Each
// takes all that has piled up at once, which is how batches form.
type driver struct {
	machine groups.Machine
	overlay overlay
	store   *storage.Store
	log     *slog.Logger

	events chan func(now time.Time)
	writes chan groups.Output // has room whenever no write is under way
	saved  chan written

	// Only the stepping goroutine touches these.
	lastTicket groups.Ticket
	askers     map[groups.Ticket]chan<- *wire.Response
	unwritten  groups.Output
	writing    bool
}

type written struct {
	write groups.WriteID
	err   error
}

func newDriver(machine groups.Machine, p *Peer) *driver {
	return &driver{
		machine: machine,
		overlay: overlay{p.host},
		store:   p.store,
		log:     p.log,
		events:  make(chan func(time.Time), eventBacklog),
		writes:  make(chan groups.Output, 1),
		saved:   make(chan written, 1),
		askers:  map[groups.Ticket]chan<- *wire.Response{},
	}
}

// step runs the machine until ctx ends or the store fails.
func (d *driver) step(ctx context.Context) error {
	defer close(d.writes)
	ticker := time.NewTicker(groups.TickInterval)
	defer ticker.Stop()
	for {
		if err := d.carryOut(d.machine.Flush(time.Now())); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			d.machine.Tick(time.Now())
		case result := <-d.saved:
			if result.err != nil {
				return result.err
			}
			d.writing = false
			d.machine.Saved(result.write)
		case event := <-d.events:
			event(time.Now())
		}
		for now, waiting := time.Now(), len(d.events); waiting > 0; waiting-- {
			(<-d.events)(now)
		}
	}
}

func (d *driver) carryOut(output groups.Output) error {
	if output.Err != nil {
		return output.Err
	}
	for _, letter := range output.Letters {
		d.overlay.address(letter.Message.GetContacts())
		d.overlay.Send(letter.To, board.Encode(letter.Message))
	}
	d.unwritten.Save, d.unwritten.Write = append(d.unwritten.Save, output.Save...), output.Write
	if !d.writing && len(d.unwritten.Save) > 0 {
		d.writes <- d.unwritten
		d.unwritten, d.writing = groups.Output{}, true
	}
	for _, answer := range output.Answers {
		d.askers[answer.Ticket] <- answer.Response
		delete(d.askers, answer.Ticket)
	}
	for _, note := range output.Notes {
		d.log.Info(note)
	}
	return nil
}

// write saves what step hands it, until step returns.
func (d *driver) write() {
	for output := range d.writes {
		d.saved <- written{output.Write, d.store.Write(output.Save)}
	}
}

func (d *driver) post(ctx context.Context, event func(now time.Time)) {
	select {
	case d.events <- event:
	case <-ctx.Done():
	}
}

func (d *driver) receive(ctx context.Context, from groups.Sender, message *wire.Message) {
	d.post(ctx, func(now time.Time) { d.machine.Receive(now, from, message) })
}

func (d *driver) ask(ctx context.Context, from board.Caller, request *wire.Request) *wire.Response {
	answer := make(chan *wire.Response, 1)
	d.post(ctx, func(now time.Time) {
		d.lastTicket++
		d.askers[d.lastTicket] = answer
		d.machine.Ask(now, groups.Question{Ticket: d.lastTicket, From: from, Request: request})
	})
	select {
	case response := <-answer:
		d.overlay.address(response.GetContacts())
		return response
	case <-ctx.Done():
		return wire.Refusal(board.Errorf(board.ErrUnreachable, "peer %s did not answer in time", d.overlay.ID().Short()))
	}
}
