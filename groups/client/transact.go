package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"kairan/board"
	"kairan/groups/wire"
)

// A Script is a transaction. All of it takes effect or none does, but for the
// blocks that are undone.
type Script struct {
	Statements []board.Statement
	// Key makes a retry safe: the same key and statements commit only once.
	Key     string
	Timeout time.Duration // 0 for DefaultTimeout
}

// An Effect is what a statement did: a post, a new thread or a closing.
type Effect struct {
	board.Statement
	Receipt       // of a closing, only the thread and its last number
	Undone  error // why the statement failed instead, and undid its block
}

// Transact runs a script, trying again for as long as it meets conflicts. If the
// error is [board.ErrUnconfirmed], it may yet commit. After any other but
// [board.ErrPartial], nothing has changed.
func (c *Client) Transact(ctx context.Context, script Script) ([]Effect, error) {
	deadline := c.deadlineAfter(script.Timeout)
	t, err := c.compile(ctx, deadline, script)
	if err != nil {
		return nil, err
	}
	effects, _, err := t.run(ctx, deadline)
	if transient(err) {
		return nil, board.Errorf(board.ErrUnconfirmed, "the transaction has not committed in time, though it still may: %v", err).
			WithHint("retry it only with the same key; `kairan status` shows what is stalled")
	}
	return effects, err
}

// Close has a thread take no more posts. Only moderators may.
func (c *Client) Close(ctx context.Context, alias board.Alias) (posts board.Number, _ error) {
	effects, err := c.Transact(ctx, Script{Statements: []board.Statement{{Verb: board.Close, Thread: alias}}})
	if err != nil {
		return 0, err
	}
	return effects[0].Number, nil
}

// A transaction is a script with its posts signed.
type transaction struct {
	*Client
	statements []board.Statement
	posts      []board.Post // by statement
	request    *wire.Transact
}

func (c *Client) compile(ctx context.Context, deadline time.Time, script Script) (*transaction, error) {
	if err := board.CheckScript(script.Statements); err != nil {
		return nil, err
	}
	call, key := board.Random[board.Nonce](), cmp.Or(script.Key, rand.Text())
	t := &transaction{
		Client:     c,
		statements: slices.Clone(script.Statements),
		posts:      make([]board.Post, len(script.Statements)),
		request:    &wire.Transact{Call: call[:], Certificate: c.identity.Certificate.Seal},
	}
	nonce := c.nonce(key, "transaction")
	id := board.NewDigest("transaction").Bytes(nonce[:])
	for i, statement := range t.statements {
		sent, err := t.sign(ctx, deadline, i, key)
		if err != nil {
			return nil, board.AtLine(statement.Line, err)
		}
		t.request.Statements = append(t.request.Statements, sent)
		id.Number(uint64(sent.GetVerb())).Bytes(sent.GetThread()).Number(uint64(sent.GetPosts())).Hash(t.posts[i].ID)
	}
	sum := id.Sum()
	t.request.Id = sum[:]
	return t, nil
}

func (t *transaction) sign(ctx context.Context, deadline time.Time, index int, key string) (_ *wire.Statement, err error) {
	s := &t.statements[index]
	sent := &wire.Statement{Line: uint32(s.Line), Verb: uint32(s.Verb), Posts: uint32(s.Posts)}
	var thread view
	if s.Thread != (board.Alias{}) {
		if thread, err = t.locate(ctx, deadline, s.Thread); err != nil {
			return nil, err
		}
		sent.Thread = thread.id[:]
	}
	if s.Verb == board.Close {
		closing := t.signAct(board.Act{Kind: board.ActClose, Thread: thread.id, Alias: s.Thread})
		sent.Closing = closing.Proto()
	}
	if s.Verb != board.Reply && s.Verb != board.Start {
		return sent, nil
	}
	if s.Content, err = t.withDeed(ctx, deadline, s.WithoutKey()); err != nil {
		return nil, err
	}
	id, place := thread.id, fmt.Sprint(index)
	if s.Verb == board.Start {
		nonce := t.nonce(key, place, string(s.Board), s.Thread.String(), s.Text, s.Name, fmt.Sprint(s.Sage)+string(s.Trip))
		start := board.Thread{Author: t.identity.Key.Author(), Title: s.Title, Nonce: nonce}
		id, sent.Board, sent.Start = start.ID(), string(s.Board), start.Proto()
	}
	t.posts[index], err = board.NewPost(t.identity.Network, id, t.identity.Key, s.Content, t.nonce(key, place))
	sent.Post = t.posts[index].Encode()
	return sent, err
}

// run also returns the manager's last response.
func (t *transaction) run(ctx context.Context, deadline time.Time) ([]Effect, *wire.Response, error) {
	response, err := t.askManager(ctx, deadline, &wire.Request{Kind: &wire.Request_Transact{Transact: t.request}})
	if err != nil {
		return nil, response, err
	}
	effects := make([]Effect, len(response.GetOutcome().GetEffects()))
	for i, sent := range response.GetOutcome().GetEffects() {
		if effects[i], err = t.effectOf(sent); err != nil {
			return nil, response, err
		}
	}
	if verb := t.statements[0].Verb; len(effects) == 0 && (verb == board.Start || verb == board.Close) {
		return nil, response, errFalseOutcome
	}
	return effects, response, nil
}

var errFalseOutcome = board.Errorf(board.ErrContradiction, "the manager sent a false outcome of the transaction")

func (t *transaction) effectOf(sent *wire.Effect) (_ Effect, err error) {
	index := int(sent.GetStatement())
	if index >= len(t.statements) {
		return Effect{}, errFalseOutcome
	}
	effect := Effect{Statement: t.statements[index]}
	if problem := sent.GetProblem(); problem != nil {
		effect.Undone = board.ErrorFrom(problem)
		return effect, nil
	}
	thread, known := t.memory.thread(effect.Statement.Thread)
	if effect.Verb == board.Start {
		thread, err = t.learnPlacement(sent.GetPlacement())
		known = err == nil && thread.id == t.posts[index].Thread
	}
	if !known {
		return Effect{}, errFalseOutcome
	}
	effect.Receipt, err = t.takeReceipt(thread, t.posts[index].ID, sent.GetReceipt())
	return effect, err
}
