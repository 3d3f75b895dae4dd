package sim

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups/client"
	"kairan/groups/wire"
)

func TestARetryGetsItsReceiptWhateverTheRulesNowSay(t *testing.T) {
	for key, refusal := range map[string]board.Kind{"max-posts": board.ErrFull, "rate": board.ErrTooFast} {
		t.Run(key, func(t *testing.T) {
			s := newScene(t, 3)
			s.set(key, "2")
			p := s.addPerson(false)
			first, err := s.postKeyed(p, "first")
			require.NoError(t, err)
			_, _ = s.postKeyed(p, "second") // the rate allows it, and max-posts does not
			_, err = s.postKeyed(p, "third")
			require.ErrorIs(t, err, refusal)
			again, err := s.postKeyed(p, "first")
			require.NoError(t, err)
			assert.Equal(t, first, again)
		})
	}
}

func TestTheRateRefillsAndSparesTheOwner(t *testing.T) {
	s := newScene(t, 3)
	s.set("rate", "1")
	p := s.addPerson(false)
	s.write(s.owner, "a", "b", "c")
	s.write(p, "a")
	_, err := s.postKeyed(p, "b")
	require.ErrorIs(t, err, board.ErrTooFast)
	assert.Equal(t, "try again in 1m0s", board.Explain(err).Hint)
	s.pass(time.Minute)
	s.write(p, "b")
}

func TestRacingWritersFillAThreadExactly(t *testing.T) {
	s := newScene(t, 3)
	s.set("max-posts", "5")
	outcomes := map[board.Kind]int{}
	for range 10 {
		p := s.addPerson(false)
		p.do(func(ctx context.Context) {
			_, err := p.client.Post(ctx, s.thread.alias, client.Draft{Content: board.Content{Text: "me"}})
			if err == nil {
				outcomes[""]++
			} else {
				outcomes[board.Explain(err).Kind]++
			}
		})
	}
	s.pass(time.Second)
	assert.Equal(t, map[board.Kind]int{"": 4, board.ErrFull: 6}, outcomes)
}

func TestANewThreadStartsAGroupWhenTheOthersHaveTheirFill(t *testing.T) {
	s := newScene(t, 7, "group-threads", "2")
	var placed []board.GroupID
	for i := range 5 {
		require.NoError(t, s.act(s.owner, func(ctx context.Context) error {
			receipt, err := s.owner.client.NewThread(ctx, board.General, fmt.Sprint(i), client.Draft{Content: board.Content{Text: "hello"}})
			placed = append(placed, s.auditor.placed[receipt.Thread].Group)
			assert.Equal(t, 3, receipt.Copies)
			return err
		}))
	}
	// One volunteer is left over, which is too few for a third group.
	assert.Equal(t, []board.GroupID{1, 2, 2, 1, 2}, placed)
}

func TestChangingReplicasResizesTheGroup(t *testing.T) {
	s := newScene(t, 5)
	s.keepPosting(briefPause)
	for _, size := range []int{5, 2} {
		s.set("replicas", fmt.Sprint(size))
		s.await("the new size", func() bool { return len(s.roster().Full()) == size && len(s.roster().Members) == size })
	}
	s.conclude()
}

func TestTheMainChecksWhatItIsSent(t *testing.T) {
	s := newScene(t, 3)
	member, outsider := s.addPerson(false).identity, board.Identity{Key: s.newKey()}
	submit := func(author board.Identity, thread board.ThreadID, spoil func(*board.Post)) error {
		post, err := board.NewPost(s.authority.Network, thread, author.Key, board.Content{Text: "hello"}, board.Nonce{})
		require.NoError(t, err)
		spoil(&post)
		entry := &wire.PostEntry{Thread: thread[:], Post: post.Encode()}
		request := &wire.Request{Group: 1, Kind: &wire.Request_Submit{Submit: &wire.Submit{Entry: entry, Certificate: member.Certificate.Seal}}}
		return s.ask(s.ring[0], board.Caller{Certificate: member.Certificate}, request)
	}
	intact := func(*board.Post) {}

	assert.ErrorIs(t, submit(member, s.thread.id, func(p *board.Post) { p.Signature[0] ^= 1 }), board.ErrDenied)
	assert.ErrorIs(t, submit(member, s.thread.id, func(p *board.Post) { *p = p.Outline() }), board.ErrInvalid)
	assert.ErrorIs(t, submit(outsider, s.thread.id, intact), board.ErrDenied)
	assert.ErrorIs(t, submit(member, board.ThreadID{1}, intact), board.ErrMisrouted)
	assert.NoError(t, submit(member, s.thread.id, intact))
}

func TestAStrangerLearnsNothing(t *testing.T) {
	s := newScene(t, 0)
	for _, request := range []*wire.Request{
		{Kind: &wire.Request_Survey{Survey: &wire.Survey{}}},
		{Kind: &wire.Request_List{List: &wire.List{Group: 1}}},
		{Kind: &wire.Request_Locate{Locate: &wire.Locate{Board: "general", Key: int64(s.thread.alias.Key)}}},
		{Kind: &wire.Request_Join{Join: &wire.Join{}}},
		{Group: 1, Kind: &wire.Request_List{List: &wire.List{}}},
		{Group: 1, Kind: &wire.Request_Read{Read: &wire.Read{Thread: s.thread.id[:]}}},
	} {
		assert.ErrorIs(t, s.ask(s.manager, board.Caller{}, request), board.ErrDenied, request)
	}
}

func TestAManagerThatCannotSaveSaysSo(t *testing.T) {
	s := newScene(t, 0)
	s.weather.sync, s.weather.slowSync = time.Hour, time.Hour
	request := &wire.Request{Kind: &wire.Request_AddBoard{AddBoard: board.Board{Name: "tea"}.Proto()}}
	assert.ErrorContains(t, s.ask(s.manager, s.owner.caller(), request), "cannot save")
}
