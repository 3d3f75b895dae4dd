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
)

// A forger rewrites a page with all the means that a member has.
type forger struct {
	*scene
	liar  *node
	page  *wire.Page
	posts []board.Post
}

func (s *scene) forge(liar *node, rewrite func(*forger)) {
	liar.lie = func(response *wire.Response) {
		f := &forger{scene: s, liar: liar, page: response.GetPage()}
		if f.page == nil {
			return
		}
		for _, encoded := range f.page.GetPosts() {
			post, err := board.DecodePost(s.authority.Network, s.thread.id, encoded)
			require.NoError(s.t, err)
			f.posts = append(f.posts, post)
		}
		rewrite(f)
		f.page.Posts = nil
		for i := range f.posts {
			f.page.Posts = append(f.page.Posts, f.posts[i].Encode())
		}
	}
}

// relink makes the links and the signed head fit the posts as they now are.
func (f *forger) relink() {
	head := board.EmptyHead(f.thread.id)
	for i := range f.posts {
		head = head.Append(&f.posts[i], f.posts[i].Time)
	}
	f.page.Head, f.page.Signature = wire.HeadOf(head), f.liar.key.Sign(head.Digest(f.authority.Network, f.thread.id))
}

// ownPost is a post that the liar has signed itself.
func (f *forger) ownPost() board.Post {
	post, err := board.NewPost(f.authority.Network, f.thread.id, f.liar.key, board.Content{Text: "forged"}, board.Nonce{})
	require.NoError(f.t, err)
	return post
}

func TestANewcomerCatchesForgeries(t *testing.T) {
	lies := map[string]struct {
		rewrite func(*forger)
		verdict string
	}{
		"a changed time":  {func(f *forger) { f.posts[1].Time = dawn }, "post 2 does not match its link"},
		"a dropped post":  {func(f *forger) { f.posts = slices.Delete(f.posts, 1, 2) }, "does not match its link"},
		"swapped posts":   {func(f *forger) { f.posts[1], f.posts[2] = f.posts[2], f.posts[1] }, "post 2 does not match its link"},
		"an unsigned end": {func(f *forger) { f.page.Signature = nil }, "did not vouch"},
		"a withheld post": {func(f *forger) { f.posts[0] = f.posts[0].Outline() }, "left out posts"},
		"a late start": {func(f *forger) {
			f.page.Before, f.posts = f.posts[0].Link[:], f.posts[1:]
		}, "left out posts"},
		"words put in a mouth": {func(f *forger) {
			forged := f.ownPost()
			forged.Author = f.posts[1].Author
			f.posts[1], _ = board.DecodePost(f.authority.Network, f.thread.id, forged.Encode())
			f.relink()
		}, "post 2 was not signed by its author"},
		"a stolen thread": {func(f *forger) {
			f.posts[0] = f.ownPost()
			f.relink()
		}, "not by the thread's author"},
	}
	for name, lie := range lies {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, 3)
			s.write(s.owner, "two", "three")
			s.forge(s.ring[1], lie.rewrite)
			page, err := s.readAs(s.addPerson(false), only(s.ring[1]))
			require.ErrorIs(t, err, board.ErrContradiction)
			assert.ErrorContains(t, err, lie.verdict)
			assert.Empty(t, page.Posts)
		})
	}
}

func TestWhoeverHasSeenAThreadCatchesAnotherHistory(t *testing.T) {
	lies := map[string]func(*forger){
		"a reordering": func(f *forger) { f.posts[1], f.posts[2] = f.posts[2], f.posts[1] },
		"a rollback":   func(f *forger) { f.posts = f.posts[:2] },
		"a fork":       func(f *forger) { f.posts = append(f.posts[:2], f.ownPost(), f.ownPost()) },
	}
	for name, lie := range lies {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, 3)
			writer, reader := s.addPerson(false), s.addPerson(false)
			s.write(writer, "two", "three")
			_, err := s.readAs(reader, plainly)
			require.NoError(t, err)
			s.forge(s.ring[1], func(f *forger) {
				lie(f)
				f.relink()
			})
			for _, p := range []*person{writer, reader} {
				p.newClient()
				_, err = s.readAs(p, client.ReadOptions{From: s.ring[1].peer().String(), Range: board.Range{To: 1}})
				assert.ErrorContains(t, err, "contradicts the first 3 posts")
			}
		})
	}
}

func TestALongThreadComesInCheckedPages(t *testing.T) {
	const count = 70 // over two pages of content
	s := newScene(t, 3)
	for i := range count {
		s.write(s.owner, fmt.Sprint(i+2, strings.Repeat("あ", board.MaxTextBytes/3-2)))
	}
	var pages, posts int
	reader := s.addPerson(false)
	require.NoError(t, s.act(reader, func(ctx context.Context) error {
		return reader.client.Read(ctx, s.thread.alias, client.ReadOptions{Range: board.Range{From: 2}}, func(page client.Page) error {
			pages++
			for _, post := range page.Posts {
				posts++
				assert.True(t, strings.HasPrefix(post.Text, fmt.Sprint(posts+1, "あ")), "post %d", post.Number)
			}
			return nil
		})
	}))
	assert.Equal(t, 3, pages)
	assert.Equal(t, count, posts)

	s.forge(s.ring[1], func(f *forger) {
		if f.posts[0].Number > 1 {
			f.posts[0] = f.ownPost()
		}
	})
	_, err := s.readAs(s.addPerson(false), only(s.ring[1]))
	assert.ErrorContains(t, err, "not those that the links name")
}

func TestReadsAreSpreadOverTheMembers(t *testing.T) {
	s := newScene(t, 3)
	served := map[*node]int{}
	for _, n := range s.nodes {
		s.forge(n, func(*forger) { served[n]++ })
	}
	for range 30 {
		_, err := s.readAs(s.owner, plainly)
		require.NoError(t, err)
	}
	assert.Equal(t, map[*node]int{s.ring[0]: 10, s.ring[1]: 10, s.ring[2]: 10}, served)
}

func TestAMainRestoredFromABackupIsReplaced(t *testing.T) {
	for _, missed := range []int{1, 20} {
		s := newScene(t, 3)
		main := s.ring[0]
		backup := &disk{id: main.disk.id, room: main.disk.room}
		backup.Write(main.disk.contents(nil))
		for range missed {
			require.NoError(t, s.act(s.owner, func(ctx context.Context) error { return s.post(ctx, s.owner, 0) }))
		}
		s.pass(2 * time.Second)
		s.weather.tidyDeaths = 0
		main.crash()
		main.disk = backup
		main.start()
		s.await("a refusal", func() bool { return s.noted("refusing the history") })
		s.await("a takeover", func() bool { return s.roster().Main() != main.peer() })
		s.conclude()
		assert.EqualValues(t, missed+2, s.thread.count)
	}
}
