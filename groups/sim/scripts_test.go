package sim

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups/client"
	"kairan/groups/wire"
	"kairan/storage/kv"
)

var begin, end, abort = board.Statement{Verb: board.Begin}, board.Statement{Verb: board.End}, board.Statement{Verb: board.Abort}

func reply(t *threadRecord, text string) board.Statement {
	return board.Statement{Verb: board.Reply, Thread: t.alias, Content: board.Content{Text: text}}
}

func expect(t *threadRecord, posts board.Number) board.Statement {
	return board.Statement{Verb: board.Expect, Thread: t.alias, Posts: posts}
}

func start(title string) board.Statement {
	return board.Statement{Verb: board.Start, Board: board.General, Title: title, Content: board.Content{Text: title}}
}

func TestAScriptThatFailsChangesNothing(t *testing.T) {
	s := newTwoGroups(t)
	a, b := s.auditor.threads[0], s.auditor.threads[1]
	_, err := s.run(s.owner, reply(a, "x"), start("y"), begin, reply(b, "z"), end, board.Statement{Verb: board.Close, Thread: a.alias}, expect(b, 1))
	require.ErrorIs(t, err, board.ErrAborted)
	assert.EqualError(t, err, fmt.Sprintf("line 7: %s ends at post 2, not 1, with the 1 that this script adds", b.alias))
	assert.Empty(t, append(s.replies(a), s.replies(b)...))
	assert.False(t, s.page(a.alias).Closed)
	assert.Len(t, s.auditor.placed, 4)
	s.conclude()
}

func TestABlockIsUndoneAlone(t *testing.T) {
	s := newTwoGroups(t)
	a, b := s.auditor.threads[0], s.auditor.threads[1]
	effects, err := s.run(s.owner,
		reply(a, "kept"),
		begin, reply(b, "aborted"), start("aborted"), begin, reply(a, "under the aborted"), end, abort,
		begin, reply(b, "kept too"), begin, reply(b, "failed"), expect(a, 9), end, expect(b, 2), end,
		expect(a, 2),
	)
	require.NoError(t, err)
	require.Len(t, effects, 3)
	assert.Equal(t, []board.Number{2, 2}, []board.Number{effects[0].Number, effects[1].Number})
	assert.ErrorContains(t, effects[2].Undone, "line 13: ")
	assert.Equal(t, []string{"kept"}, s.replies(a))
	assert.Equal(t, []string{"kept too"}, s.replies(b))
	assert.Len(t, s.auditor.placed, 4)
}

func TestAScriptAtEveryLimitCommits(t *testing.T) {
	s := newScene(t, 3)
	var statements []board.Statement
	for range board.MaxScriptThreads - 1 {
		statements = append(statements, start("x"))
		statements[len(statements)-1].Title = strings.Repeat("𠮷", board.MaxTitleLength)
	}
	room := board.MaxScriptBytes - len(statements)*(len(statements[0].Title)+1)
	for replies := board.MaxStatements - len(statements); len(statements) < board.MaxStatements; {
		statements = append(statements, reply(s.thread, strings.Repeat("x", room/replies)))
	}
	effects, err := s.run(s.owner, statements...)
	require.NoError(t, err)
	assert.Len(t, effects, board.MaxStatements)
	assert.EqualValues(t, board.MaxStatements-board.MaxScriptThreads+2, s.page(s.thread.alias).Count)
	assert.False(t, s.noted("refusing"))
}

func TestOnlyTheOwnerClosesAThread(t *testing.T) {
	s := newScene(t, 3)
	p, follower := s.addPerson(false), s.addPerson(false)
	follower.do(follower.follow)
	first, err := s.postKeyed(p, "first")
	require.NoError(t, err)
	closing := board.Statement{Verb: board.Close, Thread: s.thread.alias}
	_, err = s.run(p, closing)
	require.ErrorIs(t, err, board.ErrDenied)

	s.thread.ending = true
	_, err = s.run(s.owner, reply(s.thread, "goodbye"), closing)
	require.NoError(t, err)
	s.blackout(s.nodes, 0, 0)
	s.pass(time.Second)
	s.heal()
	_, err = s.postKeyed(p, "second")
	require.ErrorIs(t, err, board.ErrClosed)
	again, err := s.postKeyed(p, "first")
	require.NoError(t, err)
	assert.Equal(t, first, again)
	s.await("the follower to end", func() bool { return !follower.busy })
	assert.EqualValues(t, 3, s.thread.seen[follower])
}

func TestASuccessorIsOpenedOnceHoweverManyAsk(t *testing.T) {
	for _, method := range []string{"locking", "timestamp", "optimistic"} {
		s := newTwoGroups(t, "concurrency", method)
		s.set("max-posts", "2")
		next := func(ctx context.Context, p *person) (client.Receipt, bool, error) {
			return p.client.Next(ctx, s.thread.alias, "", client.Draft{})
		}
		require.ErrorContains(t, s.act(s.owner, func(ctx context.Context) error { _, _, err := next(ctx, s.owner); return err }), "is not full")
		s.write(s.owner, "the last")

		successors, openers := map[board.Alias]int{}, 0
		for range 10 {
			p := s.addPerson(false)
			p.do(func(ctx context.Context) {
				receipt, opened, err := next(ctx, p)
				if assert.NoError(t, err) && opened {
					openers++
				}
				successors[receipt.Thread]++
			})
		}
		s.pass(5 * time.Second)
		full := s.page(s.thread.alias)
		assert.Equal(t, map[board.Alias]int{full.Next: 10}, successors, method)
		assert.Equal(t, 1, openers)
		successor := s.page(full.Next)
		assert.Equal(t, s.thread.alias, successor.Previous)
		assert.Equal(t, "tea, part 2", successor.Title)
		_, err := s.postKeyed(s.owner, "too late")
		assert.Equal(t, fmt.Sprint("it goes on as ", full.Next), board.Explain(err).Hint)
	}
}

func TestAScriptCountsAgainstTheRate(t *testing.T) {
	s := newScene(t, 3)
	s.set("rate", "3")
	p, post := s.addPerson(false), reply(s.thread, "x")
	_, err := s.run(p, post, post, post, post)
	require.ErrorContains(t, err, "more than the limit of 3 a minute")
	_, err = s.run(p, post, post)
	require.NoError(t, err)
	_, err = s.run(p, post, post)
	require.ErrorIs(t, err, board.ErrTooFast)
	_, err = s.run(p, expect(s.thread, 3))
	require.NoError(t, err)
	_, err = s.run(p, expect(s.thread, 3))
	require.ErrorContains(t, err, "line 1: you are posting too fast")
	assert.Len(t, s.replies(s.thread), 2)
}

func TestAVoteOutwaitsTheManager(t *testing.T) {
	s := newTwoGroups(t)
	pinned, free, p := s.auditor.threads[0], s.auditor.threads[2], s.addPerson(false)
	post := func(thread *threadRecord) error {
		return s.act(p, func(ctx context.Context) error {
			_, err := p.client.Post(ctx, thread.alias, client.Draft{Content: board.Content{Text: "beside"}, Timeout: 3 * time.Second})
			return err
		})
	}
	require.NoError(t, post(pinned))
	require.NoError(t, post(free))
	r := &scriptRecord{name: "held"}
	r.add(0, board.Statement{Verb: board.Reply, Thread: pinned.alias})
	s.owner.do(func(ctx context.Context) { _ = s.owner.transact(ctx, r) }) // the auditor knows what it was told
	s.at(sends("prepare"))
	s.manager.crash()
	s.pass(time.Minute)

	require.NoError(t, post(free))
	require.ErrorContains(t, post(pinned), "until the manager gives its decision")
	page, err := s.readAs(p, plainly)
	require.NoError(t, err)
	assert.True(t, page.Stale)
	_, err = s.readAs(p, freshly)
	require.ErrorIs(t, err, board.ErrBusy)

	s.manager.start()
	s.await("the script", func() bool { return !s.owner.busy })
	s.conclude()
	assert.True(t, r.committed)
}

func TestLocksDoNotOutwaitTheManager(t *testing.T) {
	s := newScene(t, 3)
	s.keepPosting(10 * time.Millisecond)
	s.owner.do(func(ctx context.Context) {
		_, _ = s.owner.client.Transact(ctx, client.Script{Statements: []board.Statement{reply(s.thread, "x")}, Timeout: time.Second}) // it cannot commit
	})
	s.at(sends("granted"))
	s.manager.crash()
	s.pass(5 * time.Second)
	assert.InDelta(t, time.Second, s.longestStall, float64(200*time.Millisecond))
}

func TestAThreadIsStartedOnceThoughTheManagerHasForgottenTheRequest(t *testing.T) {
	s := newScene(t, 3)
	script := client.Script{Statements: []board.Statement{reply(s.thread, "once")}, Key: "key"}
	run := func(ctx context.Context) error { _, err := s.owner.client.Transact(ctx, script); return err }
	first := s.startOnce()
	require.NoError(t, s.act(s.owner, run))
	assert.Equal(t, first, s.startOnce())
	require.NoError(t, s.act(s.owner, run))

	s.pass(time.Second)
	s.manager.crash()
	s.manager.managerDisk.Write(kv.Batch{{Kind: kv.DeletePrefix, Key: []byte("mo")}})
	s.manager.start()
	assert.Equal(t, first, s.startOnce())
	require.ErrorContains(t, s.act(s.owner, run), "has been committed before")
	assert.Equal(t, []string{"once"}, s.replies(s.thread))
}

func TestTheManagerChecksTheScriptsThatItIsSent(t *testing.T) {
	s := newScene(t, 3)
	member, other, outsider := s.addPerson(false).identity, s.addPerson(false).identity, board.Identity{Key: s.newKey()}
	signed := func(author board.Identity, thread board.ThreadID) []byte {
		post, err := board.NewPost(s.authority.Network, thread, author.Key, board.Content{Text: "hello"}, board.Nonce{})
		require.NoError(t, err)
		return post.Encode()
	}
	replyOf := func(post []byte) *wire.Statement {
		return &wire.Statement{Verb: uint32(board.Reply), Thread: s.thread.id[:], Post: post}
	}
	send := func(statements ...*wire.Statement) error {
		id := fmt.Append(nil, s.elapsed, s.Uint64())
		request := &wire.Transact{Id: id, Call: id, Certificate: member.Certificate.Seal, Statements: statements}
		return s.ask(s.manager, board.Caller{Certificate: member.Certificate}, &wire.Request{Kind: &wire.Request_Transact{Transact: request}})
	}
	genuine, stolen := replyOf(signed(member, s.thread.id)), board.Thread{Author: other.Key.Author(), Title: "stolen"}

	assert.ErrorIs(t, send(replyOf(signed(member, board.ThreadID{1}))), board.ErrDenied)
	assert.ErrorIs(t, send(replyOf(signed(outsider, s.thread.id))), board.ErrDenied)
	assert.ErrorIs(t, send(&wire.Statement{Verb: uint32(board.Start), Board: "general", Start: stolen.Proto(), Post: signed(member, stolen.ID())}), board.ErrDenied)
	assert.ErrorIs(t, send(&wire.Statement{Verb: uint32(board.Expect)}), board.ErrNotFound)
	assert.ErrorIs(t, send(&wire.Statement{Verb: uint32(board.End)}), board.ErrInvalid)
	assert.ErrorIs(t, send(&wire.Statement{Verb: 99}), board.ErrVersion)
	assert.ErrorIs(t, send(slices.Repeat([]*wire.Statement{genuine}, board.MaxStatements+1)...), board.ErrInvalid)
	assert.ErrorContains(t, send(genuine, genuine), "has been committed before")
	assert.NoError(t, send(genuine))
}

func TestADeadGroupDoesNotKeepAnotherPinned(t *testing.T) {
	s := newTwoGroups(t)
	s.keepPosting(10 * time.Millisecond)
	s.owner.do(func(ctx context.Context) {
		script := client.Script{Statements: []board.Statement{reply(s.thread, "x"), reply(s.auditor.threads[1], "y")}}
		_, _ = s.owner.client.Transact(ctx, script) // it cannot commit
	})
	s.at(sends("prepare"))
	s.weather.tidyDeaths = 0
	s.blackout(s.members(2), time.Hour, time.Hour)
	s.pass(20 * time.Second)
	assert.Less(t, s.longestStall, 1200*time.Millisecond)
}

func TestScriptsDoNotCrowdOutPostsToOtherThreads(t *testing.T) {
	s := newScene(t, 3)
	s.startThreads(40)
	s.weather.delay, s.weather.jitter = 15*time.Millisecond, 0
	s.pass(5 * time.Second)
	s.keepPosting(10 * time.Millisecond)
	for _, thread := range s.auditor.threads[1:] {
		p := s.addPerson(false)
		p.do(func(ctx context.Context) {
			for range 5 {
				_, err := p.client.Transact(ctx, client.Script{Statements: []board.Statement{reply(thread, "x")}})
				assert.NoError(t, err)
			}
		})
	}
	s.pass(3 * time.Second)
	assert.Less(t, s.longestStall, 150*time.Millisecond)
}

func TestOnlyTheOwnerContinuesAFullThreadThatWasClosed(t *testing.T) {
	s := newScene(t, 3)
	s.set("max-posts", "1")
	_, err := s.run(s.owner, board.Statement{Verb: board.Close, Thread: s.thread.alias})
	require.NoError(t, err)
	p := s.addPerson(false)
	_, err = s.postKeyed(p, "x")
	assert.ErrorIs(t, err, board.ErrClosed)
	assert.ErrorIs(t, s.act(p, func(ctx context.Context) error {
		_, _, err := p.client.Next(ctx, s.thread.alias, "", client.Draft{})
		return err
	}), board.ErrDenied)
}

func TestARetrysReceiptCountsNoMemberThatHasLeft(t *testing.T) {
	s := newScene(t, 1)
	assert.Equal(t, 2, s.startOnce().Copies)
	s.nodes[1].disk.room = 0
	s.await("it to be dropped", func() bool { return len(s.roster().Members) == 1 })
	assert.Equal(t, 1, s.startOnce().Copies)
}
