package manager

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"kairan/board"
	"kairan/coord/txn"
	"kairan/groups"
	"kairan/groups/wire"
)

const (
	maxScripts        = 256 // running at once
	maxScriptsPerUser = 32
	// A script has this long to be decided, and more for its bytes on a poor uplink.
	scriptPatience = 5 * time.Second
	slowestUplink  = 16 << 10 // bytes a second
	// maxSentBytes allows each statement its signature and keys.
	maxSentBytes = board.MaxScriptBytes + 192*board.MaxStatements
	// rememberedFailures is how many failed calls are kept from being run again.
	rememberedFailures = 1024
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
		if err := cmp.Or(m.checkLoad(question.From), s.read(request)); err != nil {
			return err
		}
		m.claimLife()
		m.scripts = append(m.scripts, s)
		m.coordinator.Run(now, txn.Job{
			Method:   txn.Method(m.settings.Concurrency),
			Patience: scriptPatience + time.Duration(s.size)*time.Second/slowestUplink,
			Program:  s.run,
			Commit:   s.commit,
			Fail:     s.fail,
		})
	}
	m.await(now, question.Ticket, id)
	return nil
}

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

// read decodes a script, and checks all that does not depend on its threads' posts.
func (s *script) read(request *wire.Transact) error {
	var (
		plain  []board.Statement
		claims []board.Claim
	)
	// One statement too many is enough to be refused for.
	for _, sent := range request.GetStatements()[:min(len(request.GetStatements()), board.MaxStatements+1)] {
		st, err := s.readStatement(sent, request.GetCertificate())
		if err != nil {
			return board.AtLine(int(sent.GetLine()), err)
		}
		if st.post != nil {
			claims = append(claims, st.post.Claim())
		}
		s.statements, plain, s.size = append(s.statements, st), append(plain, st.Statement), s.size+len(sent.GetPost())
	}
	if err := board.CheckScript(plain); err != nil {
		return err
	}
	if s.size > maxSentBytes || slices.Contains(board.Verify(claims), false) {
		return board.Errorf(board.ErrDenied, "a post is not as its author signed it")
	}
	var open []int
	for i, st := range s.statements {
		switch st.Verb {
		case board.Begin:
			open = append(open, i)
		case board.End, board.Abort:
			s.statements[open[len(open)-1]].end, open = i, open[:len(open)-1]
		}
	}
	return nil
}

func (s *script) readStatement(sent *wire.Statement, certificate board.Seal) (*statement, error) {
	st := &statement{Statement: board.Statement{Line: int(sent.GetLine()), Verb: board.Verb(sent.GetVerb()), Posts: board.Number(sent.GetPosts())}}
	if sent.GetThread() != nil || st.Verb == board.Expect || st.Verb == board.Reply || st.Verb == board.Close {
		if st.card = s.threads[board.From[board.ThreadID](sent.GetThread())]; st.card == nil {
			return nil, board.Errorf(board.ErrNotFound, "there is no such thread").WithHint("`kairan list` shows the threads")
		}
		st.Thread = st.card.Placement.Alias
	}
	switch st.Verb {
	case board.Close:
		return st, ownerOnly(s.from, "close a thread")
	case board.Reply:
		return st, s.readPost(st, st.card.ID, sent.GetPost(), certificate)
	case board.Start:
		st.start = board.ThreadFrom(sent.GetStart())
		st.Board, st.Title = cmp.Or(st.Thread.Board, board.Name(sent.GetBoard())), st.start.Title
		_, noBoard := board.Find(s.boards, st.Board)
		if err := cmp.Or(noBoard, s.readPost(st, st.start.ID(), sent.GetPost(), certificate)); err != nil || st.post.Author == st.start.Author {
			return st, err
		}
		return nil, board.Errorf(board.ErrDenied, "the first post is not by the thread's author")
	default:
		return st, nil
	}
}

func (s *script) readPost(st *statement, thread board.ThreadID, encoded []byte, certificate board.Seal) error {
	post, err := board.DecodePost(s.config.Authority.Network, thread, encoded)
	if err != nil {
		return err
	}
	if err := post.Check(); err != nil {
		return err
	}
	author, err := s.writers.Admit(post.Author, certificate)
	if err == nil && s.author != nil && s.author != author {
		err = board.Errorf(board.ErrDenied, "the posts are not all by one author")
	}
	st.post, st.Content, s.author = &post, post.Content, author
	return err
}

func (s *script) fail(cause error) {
	s.end()
	m, err, existing := s.Manager, explain(cause), s.existing
	refusal := func() *wire.Response {
		response := &wire.Response{}
		if errors.Is(err, board.ErrExists) {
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
