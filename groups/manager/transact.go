package manager

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"kairan/board"
	"kairan/coord/txn"
	"kairan/groups"
	"kairan/groups/edit"
	"kairan/groups/record"
	"kairan/groups/wire"
)

const (
	maxScripts        = 256 // running at once
	maxScriptsPerUser = 32
	// A script has this long to be decided, and more for its bytes on a poor uplink.
	scriptPatience = 5 * time.Second
	slowestUplink  = 16 << 10 // bytes a second
	// firstPoll is how long one group's threads stay pinned while another's vote is overdue.
	firstPoll = 500 * time.Millisecond
	// rememberedRequests is how many are kept from being charged twice, or from
	// being run again once they have failed.
	rememberedRequests = 1024
)

// transact starts a client's transaction, unless it is running or has committed.
func (m *Manager) transact(now time.Time, question groups.Question) error {
	request := question.Request.GetTransact()
	id, call := requestOf(question.From, request.GetId()), requestOf(question.From, request.GetCall())
	if failure, failed := m.failures.Get(call); failed {
		m.reply(question.Ticket, failure(), nil)
		return nil
	}
	if m.results.byID[id] == nil && !slices.ContainsFunc(m.scripts, func(s *script) bool { return s.id == id }) {
		s := &script{Manager: m, id: id, call: call, from: question.From, came: now}
		if err := s.admit(request); err != nil {
			return err
		}
		upload := time.Duration(s.size) * time.Second / slowestUplink
		m.claimLife()
		m.scripts = append(m.scripts, s)
		m.coordinator.Run(now, txn.Job{
			Method:   txn.Method(m.settings.Concurrency),
			Patience: scriptPatience + upload,
			Poll:     firstPoll + upload,
			Program:  s.run,
			Commit:   s.decide,
			Fail:     s.fail,
		})
	}
	m.await(now, question.Ticket, id)
	return nil
}

// admit counts a script against its author's rate before it costs any group a
// thing: once for each post, and at least once, however often it is retried.
// An import is free.
func (s *script) admit(request *wire.Transact) error {
	if err := cmp.Or(s.checkLoad(s.from), s.docket.CheckWriter(s.from.Certificate.Author)); err != nil {
		return err
	}
	if err := s.read(request); err != nil || s.charged.Contains(s.id) || s.statements[0].Verb == board.Adopt {
		return err
	}
	author, err := s.author, error(nil)
	if author == nil {
		if author, err = s.writers.Admit(s.from.Certificate.Author, s.from.Certificate.Seal); err != nil {
			return err
		}
	}
	if err := author.Charge(s.came, s.settings.Rules, max(len(s.posts()), 1)); err != nil {
		return board.AtLine(s.firstLine(), err)
	}
	s.charged.Add(s.id, struct{}{})
	return nil
}

func (s *script) posts() []*statement {
	return without(s.statements, func(st *statement) bool { return st.post == nil })
}

// firstLine is where to lay what is wrong with a script's posts as a whole.
func (s *script) firstLine() int { return append(s.posts(), s.statements[0])[0].Line }

func (m *Manager) checkLoad(from board.Caller) error {
	own := 0
	for _, s := range m.scripts {
		if s.from.Certificate.Author == from.Certificate.Author {
			own++
		}
	}
	if own >= maxScriptsPerUser || m.coordinator.Running() >= maxScripts {
		return board.Errorf(board.ErrBusy, "the manager has too many transactions running")
	}
	return nil
}

// decide changes the directory and saves the answer, along with the decision.
func (s *script) decide(id txn.ID, writes []txn.Write) error {
	// The directory is not locked, so what was read of it is checked again.
	if slices.ContainsFunc(s.causes, func(i int) bool {
		return i >= 0 && s.statements[i].places() && cmp.Or(s.rivalOf(s.statements[i]), s.aliases[s.statements[i].placed.Alias]) != nil
	}) {
		return txn.ErrContention
	}
	// A purge does not reach what it has not seen.
	for _, st := range s.posts() {
		if err := s.docket.CheckWriter(st.post.Author); err != nil {
			return err
		}
	}
	effects, author := s.undone, s.from.Certificate.Author
	for i, write := range writes {
		if s.causes[i] < 0 {
			continue
		}
		st, thread := s.statements[s.causes[i]], edit.ThreadOf(write.Object.Key)
		if st.places() {
			s.commitPlacement(st.placed)
			s.Note(groups.Note{Event: groups.ThreadStarted, Thread: st.placed.Alias, Group: st.placed.Group, Author: author}, "ID:%s started %s", author, st.placed.Alias)
		}
		if ended := st.card; st.Verb != board.Reply && ended != nil && !s.roster(ended.Placement.Group).Closed {
			s.commit(&record.Command{Kind: &record.Command_Closed{Closed: ended.ID[:]}})
			closed := ended.Placement
			s.Note(groups.Note{Event: groups.ThreadClosed, Thread: closed.Alias, Group: closed.Group, Author: author}, "ID:%s closed %s", author, closed.Alias)
		}
		if st.Verb == board.Close && s.settledBy(st.closing.Act) == nil {
			s.rule(s.came, st.closing.Act)
		}
		receipt := &wire.Receipt{Head: edit.State(write.Value).GetHead()}
		effects = append(effects, &wire.Effect{Statement: uint32(s.causes[i]), Thread: thread[:], Receipt: receipt, Placement: st.placed.Seal.Bare()})
	}
	slices.SortFunc(effects, func(a, b *wire.Effect) int { return cmp.Compare(a.GetStatement(), b.GetStatement()) })
	s.conclude(s.id, id, &wire.Response{Kind: &wire.Response_Outcome{Outcome: &wire.Outcome{Effects: effects}}})
	s.Note(groups.Note{Event: groups.TransactionCommitted, Author: author}, "committed a transaction of ID:%s", author)
	s.end()
	return nil
}

func (s *script) fail(cause error) {
	s.end()
	m, err, existing := s.Manager, explain(cause), s.existing
	if _, refused := errors.AsType[*txn.SiteError](cause); refused && !errors.Is(err, board.ErrBusy) {
		err = board.AtLine(s.firstLine(), err)
	}
	author := s.from.Certificate.Author
	s.Note(groups.Note{Event: groups.TransactionAborted, Author: author, Why: err.Error()}, "aborted a transaction of ID:%s: %v", author, err)
	refusal := func() *wire.Response {
		response := &wire.Response{}
		if existing != nil && errors.Is(err, board.ErrExists) {
			response = m.route(existing.Placement)
		}
		response.Problem = board.Explain(err).Proto()
		return response
	}
	if !errors.Is(err, board.ErrBusy) {
		s.failures.Add(s.call, refusal)
	}
	s.dismiss(s.id, refusal)
}

func (s *script) end() {
	s.scripts = slices.DeleteFunc(s.scripts, func(other *script) bool { return other == s })
}
