package replica

import (
	"time"

	"kairan/board"
	"kairan/coord"
	"kairan/coord/mutex"
	"kairan/groups"
	"kairan/groups/edit"
	"kairan/groups/wire"
)

// intakeLife is how long an intake outlasts the manager's last word of it.
const intakeLife = 8 * groups.EagerReportInterval

// An intake copies threads from another group while people go on posting there.
// The copies go round this ring like any posts, and are nobody's to read until a
// transaction makes the threads this group's. It draws only while it holds the
// manager's lock on the source.
type intake struct {
	*site
	order  *wire.Intake // the manager's latest
	heard  coord.Timer
	source board.Roster
	lock   mutex.Mutex

	serial   uint64 // of the draw under way
	drew     coord.Timer
	wait     time.Duration // before the next draw
	patience time.Duration
	drawn    *wire.Drawn // an answer that has yet to be taken in
	misses   int         // draws that came to nothing; each passes on to the source's next member
	caughtUp uint64      // the batches with which it first had all that the source had, or 0
	readied  coord.Timer
}

func (s *site) takeIntake(order *wire.Intake) {
	source, err := board.OpenRoster(s.Network, order.GetSource())
	if err != nil || order.GetNode() <= 0 || order.GetNode() >= order.GetNodes() {
		return
	}
	if s.intake == nil || order.GetTerm() > s.intake.order.GetTerm() {
		s.intake = newIntake(s, order)
	}
	in := s.intake
	if order.GetTerm() != in.order.GetTerm() {
		return
	}
	if order.GetTurn() > in.order.GetTurn() {
		in.lock.Release(s.now)
		in.order, in.caughtUp, in.drawn, in.serial = order, 0, nil, 0
		in.hurry()
	}
	if source.Epoch > in.source.Epoch {
		in.source, in.serial, in.misses = source, 0, 0
		in.hurry()
	}
	in.heard.Reset(s.now)
	if message := order.GetLock(); message != nil {
		in.lock.Receive(s.now, groups.ManagerNode, message.Value())
	}
}

func newIntake(s *site, order *wire.Intake) *intake {
	in := &intake{site: s, order: order, patience: firstFetchPatience}
	in.lock = mutex.NewCentralized(coord.Group{
		Self:     coord.Node(order.GetNode()),
		Size:     int(order.GetNodes()),
		Send:     func(_ coord.Node, m coord.Message) { in.report(&wire.Intake{Lock: wire.CoordinationOf(m)}) },
		Down:     func(coord.Node) bool { return false },
		Patience: func() time.Duration { return groups.EagerReportInterval },
	}, groups.ManagerNode)
	return in
}

func (in *intake) report(word *wire.Intake) {
	word.Term, word.Turn = in.order.GetTerm(), in.order.GetTurn()
	in.tell(&wire.Liaison{Kind: &wire.Liaison_Intake{Intake: word}})
}

// hurry draws again without a rest, unless a draw is under way. It takes nil.
func (in *intake) hurry() {
	if in != nil && in.serial == 0 {
		in.wait = 0
	}
}

// advance reports whether the intake is still wanted.
func (in *intake) advance() (wanted bool) {
	if in.heard.Due(in.now, intakeLife) {
		return false
	}
	if len(in.order.GetThreads()) > 0 {
		in.lock.Acquire(in.now)
	}
	in.lock.Tick(in.now)
	fence, held := in.lock.Held()
	if !held {
		return true
	}
	if in.drawn == nil && in.drew.Due(in.now, in.wait) {
		in.draw()
	}
	if in.caughtUp > 0 && in.base.seq >= in.caughtUp && in.readied.Due(in.now, groups.EagerReportInterval) {
		in.readied.Reset(in.now)
		in.report(&wire.Intake{Ready: uint64(fence)})
	}
	return true
}

func (in *intake) draw() {
	if in.serial != 0 {
		in.patience, in.misses = min(2*in.patience, longestFetchPatience), in.misses+1
	}
	in.serial, in.wait = uint64(in.now.UnixNano()), in.patience
	in.drew.Reset(in.now)
	draw := &wire.Draw{Source: uint32(in.source.Group), Target: uint32(in.group), Serial: in.serial}
	for _, id := range in.order.GetThreads() {
		if tip := in.tipOf(board.From[board.ThreadID](id)); !in.owns(tip) {
			draw.Threads = append(draw.Threads, &wire.Tally{Thread: id, Count: uint32(tip.Head.Count)})
		}
	}
	in.Send(in.supplier(), &wire.Message{Kind: &wire.Message_Draw{Draw: draw}})
}

// supplier is at first the source's main, which knows soonest what is confirmed.
func (in *intake) supplier() board.PeerID {
	full := in.source.Full()
	return full[in.misses%len(full)]
}

func (in *intake) receive(from board.PeerID, drawn *wire.Drawn) {
	if from == in.supplier() && in.serial != 0 && drawn.GetSerial() == in.serial {
		in.drawn = drawn
	}
}

// absorb sends what has been drawn round the ring, as soon as that has room.
func (in *intake) absorb() {
	if in.drawn == nil || in.isCrowded() || in.room() <= 0 {
		return
	}
	drawn := in.drawn
	in.drawn = nil
	b, err := decodeBatch(in.network, in.tip(), &wire.Batch{Epoch: uint64(in.roster.Epoch), Posts: in.wanted(drawn.GetPosts())})
	if err == nil {
		err = in.check(b)
	}
	if err == nil {
		err = checkSignatures(in.network, b)
	}
	if err != nil {
		in.Note(groups.Note{Event: groups.HistoryRefused, Group: in.source.Group, Peer: in.supplier(), Why: err.Error()},
			"refusing what peer %s has sent of group %d: %v", in.supplier().Short(), in.source.Group, err)
		return
	}
	if len(b.entries) > 0 {
		in.enter(b)
	}
	for i := range b.entries {
		// An index that is begun now grows post by post, and does not hold up the first writer.
		if _, err := in.indexOf(b.entries[i].Thread); err != nil {
			_ = in.noteDamage(err) // nobody is waiting for an answer
		}
	}
	if in.serial, in.wait = 0, 0; !drawn.GetMore() {
		if in.caughtUp == 0 {
			in.caughtUp, in.readied = in.tip().seq, coord.Timer{}
		}
		in.wait, in.patience = groups.TickInterval, firstFetchPatience
	}
}

// wanted leaves out what was not asked for, and what a vote has fixed meanwhile.
func (in *intake) wanted(posts []*wire.PostEntry) (wanted []*wire.PostEntry) {
	open := map[board.ThreadID]bool{}
	for _, id := range in.order.GetThreads() {
		thread := board.From[board.ThreadID](id)
		open[thread] = !in.owns(in.tipOf(thread)) && !in.participant.Pinned(edit.Key(thread))
	}
	for _, post := range posts {
		if open[board.From[board.ThreadID](post.GetThread())] && post.GetHollow() == nil {
			wanted = append(wanted, post)
		}
	}
	return wanted
}
