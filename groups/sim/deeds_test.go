package sim

import (
	"context"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups/client"
	"kairan/groups/wire"
)

// What people do in a scene. A deed that returns no error must succeed.

func (s *scene) addMember() *person {
	p := s.addPerson(false)
	require.NoError(s.t, s.act(s.owner, func(ctx context.Context) error { return s.owner.enrol(ctx, p) }))
	return p
}

func (s *scene) start(p *person, title string) *threadRecord {
	s.perform(p, "a thread", func(ctx context.Context, p *person) error {
		p.write(ctx, nil, title)
		return nil
	})
	return s.auditor.threads[len(s.auditor.threads)-1]
}

func (s *scene) newThread(title string, timeout time.Duration) error {
	return s.newThreadAs(s.addPerson(false), title, timeout)
}

func (s *scene) newThreadAs(p *person, title string, timeout time.Duration) error {
	return s.act(p, func(ctx context.Context) error {
		receipt, err := p.client.NewThread(ctx, board.General, title, client.Draft{Content: board.Content{Text: title}, Timeout: timeout})
		if err == nil {
			s.auditor.shown(p, receipt.Thread, receipt.Number, receipt.ID)
		}
		return err
	})
}

// startOnce has the owner start a thread, by the same key at every call.
func (s *scene) startOnce() (receipt client.Receipt) {
	require.NoError(s.t, s.act(s.owner, func(ctx context.Context) (err error) {
		receipt, err = s.owner.client.NewThread(ctx, board.General, "once", client.Draft{Content: board.Content{Text: "x"}, Key: "key"})
		return err
	}))
	return receipt
}

func (s *scene) startThreads(count int) {
	for batch := range slices.Chunk(slices.Repeat([]board.Statement{start("more")}, count), board.MaxScriptThreads) {
		effects, err := s.run(s.owner, batch...)
		require.NoError(s.t, err)
		for _, effect := range effects {
			s.auditor.shown(s.owner, effect.Receipt.Thread, effect.Number, effect.ID)
		}
	}
}

func (s *scene) write(p *person, texts ...string) {
	for _, text := range texts {
		require.NoError(s.t, s.act(p, func(ctx context.Context) error {
			_, err := p.client.Post(ctx, s.thread.alias, client.Draft{Content: board.Content{Text: text}})
			return err
		}))
	}
}

func (s *scene) postKeyed(p *person, key string) (receipt client.Receipt, err error) {
	err = s.act(p, func(ctx context.Context) (err error) {
		receipt, err = p.client.Post(ctx, s.thread.alias, client.Draft{Content: board.Content{Text: "hello"}, Key: key})
		return err
	})
	return receipt, err
}

func (s *scene) run(p *person, statements ...board.Statement) (effects []client.Effect, err error) {
	for i := range statements {
		statements[i].Line = i + 1
	}
	err = s.act(p, func(ctx context.Context) (err error) {
		effects, err = p.client.Transact(ctx, client.Script{Statements: statements})
		return err
	})
	return effects, err
}

var plainly, freshly = client.ReadOptions{}, client.ReadOptions{Fresh: true}

func only(n *node) client.ReadOptions { return client.ReadOptions{From: n.peer().String()} }

func (s *scene) readAs(p *person, options client.ReadOptions) (last client.Page, err error) {
	err = s.act(p, func(ctx context.Context) error {
		return p.client.Read(ctx, s.thread.alias, options, func(page client.Page) error {
			last = page
			return nil
		})
	})
	return last, err
}

// page reads a whole thread afresh, as a newcomer.
func (s *scene) page(thread board.Alias) (page client.Page) {
	s.t.Helper()
	p := s.addPerson(false)
	require.NoError(s.t, s.act(p, func(ctx context.Context) error {
		return p.client.Read(ctx, thread, freshly, func(got client.Page) error { page = got; return nil })
	}))
	return page
}

func (s *scene) replies(thread *threadRecord) (texts []string) {
	for _, post := range s.page(thread.alias).Posts[1:] {
		texts = append(texts, post.Text)
	}
	return texts
}

func textsOf(page client.Page) (texts []string) {
	for _, post := range page.Posts {
		texts = append(texts, post.Text)
	}
	return texts
}

func (s *scene) set(key, value string) {
	require.NoError(s.t, s.act(s.owner, func(ctx context.Context) (err error) {
		s.settings, err = s.owner.client.Set(ctx, key, value)
		return err
	}))
}

func (s *scene) order(p *person, order client.Order) (outcome client.Outcome, _ error) {
	s.t.Helper()
	err := s.act(p, func(ctx context.Context) (err error) {
		outcome, err = p.client.Moderate(ctx, order)
		return err
	})
	return outcome, err
}

// rule has the owner give an order that must succeed.
func (s *scene) rule(order client.Order) client.Outcome {
	s.t.Helper()
	outcome, err := s.order(s.owner, order)
	require.NoError(s.t, err)
	return outcome
}

func quietly(client.Progress) error { return nil }

func (s *scene) move(thread *threadRecord, to board.GroupID) error {
	return s.act(s.owner, func(ctx context.Context) error { return s.owner.client.Move(ctx, thread.alias, to, quietly) })
}

func (s *scene) split(group board.GroupID) error {
	return s.act(s.owner, func(ctx context.Context) error { return s.owner.client.Split(ctx, group, quietly) })
}

// absorb merges a group into group 2.
func (s *scene) absorb(from board.GroupID) error {
	return s.act(s.owner, func(ctx context.Context) error { return s.owner.client.Merge(ctx, 2, from, quietly) })
}

func (s *scene) recoverGroup(group board.GroupID) error {
	return s.act(s.owner, func(ctx context.Context) error { return s.owner.recover(ctx, group) })
}

// finishRecoveries does what a real manager's peer does by itself.
func (s *scene) finishRecoveries() {
	require.NoError(s.t, s.act(s.owner, func(ctx context.Context) error {
		return s.owner.client.FinishRecoveries(ctx, func(client.Continuation) error { return nil })
	}))
}

func (s *scene) addBoard(name board.Name) {
	require.NoError(s.t, s.act(s.owner, func(ctx context.Context) error { return s.owner.client.AddBoard(ctx, board.Board{Name: name}) }))
}

func (p *person) caller() board.Caller { return board.Caller{Certificate: p.identity.Certificate} }

// ask puts a request straight to a node, as a client of somebody else's making might.
func (s *scene) ask(n *node, from board.Caller, request *wire.Request) error {
	return s.answer(n, from, request).Err()
}

func (s *scene) answer(n *node, from board.Caller, request *wire.Request) (response *wire.Response) {
	n.serve(from, request, func(got *wire.Response) { response = got })
	s.await("an answer", func() bool { return response != nil })
	return response
}
