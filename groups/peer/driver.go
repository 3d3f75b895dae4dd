package peer

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"kairan/board"
	"kairan/board/boardpb"
	"kairan/groups"
	"kairan/groups/wire"
	"kairan/storage"
)

const (
	// eventBacklog is how many events may wait for a machine before their senders must.
	eventBacklog = 16384
	// hungAfter is how long a machine may go without a tick, as on a disk that hangs.
	hungAfter     = 5 * time.Second
	fullDiskPause = time.Second
	// A machine that may doze is ticked less often once nobody has asked it anything and
	// it has saved nothing for a while. Waking up is most of what an idle peer does.
	dozeAfter = 3 * time.Second
	nap       = 475 * time.Millisecond
)

// A driver runs a machine on the real clock, network and disk. One goroutine
// steps the machine and another writes, so a sync holds up nothing else. Each
// takes all that has piled up at once, which is how batches form.
type driver struct {
	machine groups.Machine
	store   *storage.Store
	peer    *Peer
	setNap  func(time.Duration) // nil unless the machine may doze

	events  chan func(now time.Time)
	writes  chan groups.Output // has room whenever no write is under way
	saved   chan written
	stopped chan struct{}
	ticked  atomic.Pointer[time.Time]

	postTimes prometheus.Histogram
	shares    shares

	// Only the stepping goroutine touches these.
	lastTicket groups.Ticket
	askers     map[groups.Ticket]func(*wire.Response)
	unwritten  groups.Output
	writing    bool
	worked     time.Time
	tally      tally
}

type written struct {
	write groups.WriteID
	err   error
}

func newDriver(machine groups.Machine, store *storage.Store, p *Peer) *driver {
	return &driver{
		machine: machine,
		store:   store,
		peer:    p,
		events:  make(chan func(time.Time), eventBacklog),
		writes:  make(chan groups.Output, 1),
		saved:   make(chan written, 1),
		stopped: make(chan struct{}),
		askers:  map[groups.Ticket]func(*wire.Response){},
		tally:   newTally(),

		postTimes: newPostTimes(),
		shares:    shares{book: groups.NewShares()},
	}
}

// run steps the machine until ctx ends or something fails. After each tick it
// calls tend, which may use the machine. A write may still be under way when it
// returns; closing the store waits for that.
func (d *driver) run(ctx context.Context, tend func() error) error {
	defer close(d.stopped)
	go d.write()
	d.worked = time.Now()
	ticker := time.NewTicker(groups.TickInterval)
	defer ticker.Stop()
	for dozing := false; ; {
		err := d.flush()
		if err != nil {
			return err
		}
		if idle := d.setNap != nil && time.Since(d.worked) > dozeAfter; idle != dozing {
			dozing = idle
			d.pace(ticker, dozing)
		}
		select {
		case <-ctx.Done():
			return nil
		case now := <-ticker.C:
			d.ticked.Store(&now)
			// What has come in goes first, lest an answer in the queue count as silence.
			d.drain()
			d.machine.Tick(time.Now())
			err = tend()
		case result := <-d.saved:
			if d.writing, err = false, result.err; err == nil {
				d.machine.Saved(result.write)
			}
		case event := <-d.events:
			event(time.Now())
		}
		if err != nil {
			return err
		}
		d.drain()
	}
}

func (d *driver) pace(ticker *time.Ticker, dozing bool) {
	var longer time.Duration
	if dozing {
		longer = nap
	}
	d.setNap(longer)
	ticker.Reset(groups.TickInterval + longer)
}

// rouse ends a doze.
func (d *driver) rouse() { d.post(func(now time.Time) { d.worked = now }) }

func (d *driver) hung() bool {
	ticked := d.ticked.Load()
	return ticked == nil || time.Since(*ticked) > hungAfter
}

func (d *driver) drain() {
	for now, waiting := time.Now(), len(d.events); waiting > 0; waiting-- {
		(<-d.events)(now)
	}
}

func (d *driver) flush() error {
	for {
		output := d.machine.Flush(time.Now())
		if err := d.carryOut(output); err != nil || !output.More {
			return err
		}
		runtime.Gosched() // for the goroutines that send
	}
}

func (d *driver) carryOut(output groups.Output) error {
	if output.Err != nil {
		return output.Err
	}
	for _, letter := range output.Letters {
		d.peer.crashFile.pass("send", letter.Message)
		d.peer.address(letter.Message.GetContacts())
		if d.peer.host.Send(letter.To, board.Encode(letter.Message)); groups.ExpectsAnswer(letter.Message) {
			d.peer.host.Expect(letter.To)
		}
	}
	d.unwritten.Save, d.unwritten.Write = append(d.unwritten.Save, output.Save...), output.Write
	if !d.writing && len(d.unwritten.Save) > 0 {
		d.writes <- d.unwritten
		d.unwritten, d.writing, d.worked = groups.Output{}, true, time.Now()
	}
	for _, answer := range output.Answers {
		d.tally.count(answer.Response)
		d.askers[answer.Ticket](answer.Response)
		delete(d.askers, answer.Ticket)
	}
	for _, note := range output.Notes {
		d.tally.events[note.Event]++
		logNote(d.peer.log, note)
	}
	return nil
}

// write saves what run hands it. On a full disk it keeps trying, while the
// machine finds that it is stuck and has itself replaced.
func (d *driver) write() {
	var (
		output groups.Output
		again  <-chan time.Time
	)
	for {
		select {
		case <-d.stopped:
			return
		case output = <-d.writes:
		case <-again:
		}
		runtime.Gosched() // the letters go first, or they might wait for this thread's sync
		if err := d.store.Write(output.Save); errors.Is(err, board.ErrBusy) {
			if again == nil {
				d.peer.log.Warn("waiting for room on the disk", "cause", err)
			}
			again = time.After(fullDiskPause)
		} else {
			again = nil
			d.saved <- written{output.Write, err}
		}
	}
}

// post has the stepping goroutine run an event.
func (d *driver) post(event func(now time.Time)) {
	select {
	case d.events <- event:
	case <-d.stopped:
	}
}

func (d *driver) ask(ctx context.Context, from board.Caller, request *wire.Request) *wire.Response {
	repay, err := d.lend(from, request)
	if err != nil {
		return wire.Refusal(err)
	}
	answer, asked := make(chan *wire.Response, 1), time.Now()
	d.post(func(now time.Time) {
		d.lastTicket, d.worked = d.lastTicket+1, now
		d.askers[d.lastTicket] = func(response *wire.Response) { repay(response); answer <- response }
		d.machine.Ask(now, groups.Question{Ticket: d.lastTicket, From: from, Request: request})
	})
	select {
	case response := <-answer:
		if response.GetReceipt() != nil {
			d.postTimes.Observe(time.Since(asked).Seconds())
		}
		d.peer.address(response.GetContacts())
		return response
	case <-ctx.Done():
	case <-d.stopped:
	}
	return wire.Refusal(board.Errorf(board.ErrUnreachable, "peer %s did not answer", d.peer.ID().Short()))
}

// address fills in the contacts that a machine has only named.
func (p *Peer) address(contacts []*boardpb.Contact) {
	for i, contact := range contacts {
		contacts[i] = p.host.Contact(board.ContactFrom(contact).Peer).Proto()
	}
}
