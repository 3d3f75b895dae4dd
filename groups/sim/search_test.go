package sim

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups/client"
	"kairan/groups/wire"
	"kairan/storage/kv"
)

func (s *scene) search(words string, limit int) (finds client.Finds, _ error) {
	s.t.Helper()
	err := s.act(s.owner, func(ctx context.Context) (err error) {
		finds, err = s.owner.client.Search(ctx, "", words, limit)
		return err
	})
	return finds, err
}

// hits searches as often as there are members, so that each has its turn.
func (s *scene) hits(words string) (numbers []board.Number) {
	s.t.Helper()
	for turn := range s.ring {
		finds, err := s.search(words, board.MaxFinds)
		require.NoError(s.t, err)
		var these []board.Number
		for _, find := range finds.Posts {
			these = append(these, find.Post.Number)
		}
		require.True(s.t, turn == 0 || slices.Equal(numbers, these), "%v, and then %v", numbers, these)
		numbers = these
	}
	return numbers
}

func sievesOf(n *node) kv.Batch { return n.disk.contents([]byte("d\x00\x00\x00\x01s")) }

func (s *scene) writeNumbered(count int) {
	for i := range count {
		s.write(s.owner, fmt.Sprintf("word%02d 猫", i+2))
	}
}

func TestSearchFindsTheSameWithAndWithoutSieves(t *testing.T) {
	s := newScene(t, 3)
	s.writeNumbered(69)
	check := func() {
		t.Helper()
		for _, number := range []board.Number{2, 32, 33, 64, 65, 70} {
			assert.Equal(t, []board.Number{number}, s.hits(fmt.Sprintf("ＷＯＲＤ%02d", number)))
		}
		assert.Len(t, s.hits("猫"), 69)
		assert.Empty(t, s.hits("word02 word03"))
	}
	check()
	s.pass(2 * time.Second)
	require.Len(t, sievesOf(s.ring[0]), 3)
	assert.Empty(t, sievesOf(s.manager), "the archive is seldom searched")
	check()

	s.write(s.owner, "latecomer")
	assert.Equal(t, []board.Number{71}, s.hits("latecomer"))
	s.blackout(s.ring, 0, 0)
	s.heal()
	s.pass(2 * time.Minute)
	assert.Equal(t, []board.Number{71}, s.hits("latecomer"))
	check()

	finds, err := s.search("猫", 69)
	require.NoError(t, err)
	assert.False(t, finds.More)
	finds, err = s.search("猫", 68)
	require.NoError(t, err)
	assert.True(t, finds.More)
	assert.Len(t, finds.Posts, 68)
	s.conclude()
}

func TestSharesOfASearchCoverEveryThreadOnce(t *testing.T) {
	s := newScene(t, 3)
	for i := range 12 {
		s.start(s.owner, fmt.Sprint("coffee ", i))
	}
	finds, err := s.search("coffee", 20)
	require.NoError(t, err)
	require.Len(t, finds.Posts, 12)
	for i, find := range finds.Posts {
		assert.Equal(t, fmt.Sprint("coffee ", 11-i), find.Title)
	}
}

func TestADeletedPostLeavesNoTraceInASieve(t *testing.T) {
	sievesAfter := func(secret string) (sieves [][]byte) {
		s := newScene(t, 3)
		s.write(s.owner, secret)
		s.writeNumbered(40)
		s.pass(2 * time.Second)
		require.Equal(t, []board.Number{2}, s.hits(secret))
		s.rule(deletion(s.thread, 2))
		assert.Empty(t, s.hits(secret))
		assert.Len(t, s.hits("猫"), 40)
		s.pass(2 * time.Second)
		for _, change := range sievesOf(s.ring[1]) {
			sieves = append(sieves, change.Value)
		}
		require.Len(t, sieves, 2)
		return sieves
	}
	assert.Equal(t, sievesAfter("one secret"), sievesAfter("another mystery"))
}

func TestSearchFollowsAMoveAndFallsBackOnTheArchive(t *testing.T) {
	s := newScene(t, 6, "group-threads", "1")
	s.writeNumbered(40)
	s.start(s.owner, "coffee")
	s.heal()
	s.pass(2 * time.Second)
	require.NotEmpty(t, sievesOf(s.ring[0]))
	require.NoError(t, s.move(s.thread, 2))
	assert.Len(t, s.hits("猫"), 40)
	s.pass(10 * time.Second)
	assert.Empty(t, sievesOf(s.ring[0]))

	for _, member := range s.members(2) {
		member.crash()
	}
	finds, err := s.search("word07", 10)
	require.NoError(t, err)
	require.Len(t, finds.Posts, 1)
	assert.Equal(t, s.thread.alias, finds.Posts[0].Thread)
	assert.Contains(t, finds.Warnings, "group 2 is stalled or silent, so its newest posts may be missing")
}

func TestSearchShowsNoForgery(t *testing.T) {
	s := newScene(t, 1)
	s.write(s.owner, "true words")
	for name, lie := range map[string]func(*wire.Find){
		"altered":      func(f *wire.Find) { f.Posts[0] = bytes.Replace(f.GetPosts()[0], []byte("true"), []byte("fake"), 1) },
		"retitled":     func(f *wire.Find) { f.Placement = bytes.Replace(f.GetPlacement(), []byte("tea"), []byte("tee"), 1) },
		"no such word": func(f *wire.Find) { f.InTitle = true },
	} {
		for _, liar := range s.nodes {
			liar.lie = func(response *wire.Response) {
				for _, find := range response.GetFinds().GetThreads() {
					lie(find)
				}
			}
		}
		finds, err := s.search("words", 10)
		require.NoError(t, err, "the other shares are empty, and true")
		assert.Empty(t, finds.Posts, name)
		assert.Contains(t, fmt.Sprint(finds.Warnings), "has sent a false result", name)
	}
}

func TestSearchShowsNoPostAsImportedWithoutAPermit(t *testing.T) {
	s := newScene(t, 1)
	s.write(s.owner, "true words")
	content := board.Content{Text: "true words", Name: "n ◆0123456789", Logged: &board.Logged{ID: "old"}}
	posing, err := board.NewPost(s.authority.Network, s.thread.id, s.owner.identity.Key, content, board.Nonce{})
	require.NoError(t, err)
	for _, liar := range s.nodes {
		liar.lie = func(response *wire.Response) {
			for _, find := range response.GetFinds().GetThreads() {
				find.Posts[0] = posing.Encode()
			}
		}
	}
	finds, err := s.search("words", 10)
	require.NoError(t, err)
	require.Len(t, finds.Posts, 1)
	shown := finds.Posts[0].Post.Byline()
	assert.Equal(t, []string{"n ◇0123456789", posing.Author.String()}, []string{shown.Name, shown.ID})
}

func TestSievesRuleOutOnlyTheThreadsThatLackAWord(t *testing.T) {
	const threads = 60 // more in each share than are sieved one at a time
	s := newScene(t, 3)
	for i := range threads {
		s.thread = s.start(s.owner, fmt.Sprint("thread ", i))
		s.write(s.owner, []string{"espresso", "sencha"}[i%2])
	}
	s.pass(20 * time.Second)
	require.Len(t, sievesOf(s.ring[1]), threads+1)
	finds, err := s.search("espresso", threads)
	require.NoError(t, err)
	assert.Len(t, finds.Posts, threads/2)
	assert.Empty(t, finds.Warnings)
}
