package sim

import (
	"cmp"
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups/client"
	"kairan/groups/wire"
)

// readTexts reads as often as there are members, so that each has its turn.
func (s *scene) readTexts(p *person) (texts []string) {
	s.t.Helper()
	for range s.ring {
		page, err := s.readAs(p, plainly)
		require.NoError(s.t, err)
		if texts == nil {
			texts = textsOf(page)
		}
		require.Equal(s.t, texts, textsOf(page))
	}
	return texts
}

// expectOusted waits until a liar, and nobody else, has been replaced.
func (s *scene) expectOusted(liar *node) {
	s.t.Helper()
	s.await("the liar to be replaced", func() bool { return s.roster().Place(liar.peer()) < 0 && len(s.roster().Full()) == 3 })
	s.pass(30 * time.Second) // for the trials of the others
	for _, n := range s.ring {
		assert.Equal(s.t, n != liar, s.roster().Place(n.peer()) >= 0, n.name)
	}
	liar.crash()
	s.conclude()
}

func TestAReaderTurnsFromALiarWhomTheManagerThenReplaces(t *testing.T) {
	lies := map[string]struct {
		rewrite func(*forger)
		atOnce  bool // it takes no other view to see it
	}{
		"altered":  {func(f *forger) { f.posts[1].Time = dawn }, true},
		"withheld": {func(f *forger) { f.posts[1] = f.posts[1].Outline(); f.posts[0] = f.posts[0].Outline() }, true},
		"unsigned": {func(f *forger) { f.posts[1].Signature = f.posts[0].Signature }, true},
		"forged": {func(f *forger) {
			forged := f.ownPost()
			forged.Author = f.posts[1].Author
			f.posts[1], _ = board.DecodePost(f.authority.Network, f.thread.id, forged.Encode())
			f.relink()
		}, true},
		"deleted": {func(f *forger) {
			f.posts[1] = f.posts[1].Outline()
			f.posts[1].Erasure = f.roster().Seal
		}, true},
		"reordered":   {func(f *forger) { f.posts[1], f.posts[2] = f.posts[2], f.posts[1]; f.relink() }, false},
		"dropped":     {func(f *forger) { f.posts = slices.Delete(f.posts, 1, 2); f.relink() }, false},
		"rolled back": {func(f *forger) { f.posts = f.posts[:2]; f.relink() }, false},
		"forked":      {func(f *forger) { f.posts = append(f.posts[:2], f.ownPost(), f.ownPost()); f.relink() }, false},
	}
	for name, lie := range lies {
		for place, role := range []string{"main", "sub"} {
			t.Run(name+" by a "+role, func(t *testing.T) {
				s := newScene(t, 4)
				s.write(s.owner, "two", "three")
				reader, liar := s.addPerson(false), s.ring[place]
				if !lie.atOnce {
					s.readTexts(reader)
				}
				s.forge(liar, whole(lie.rewrite))
				if lie.atOnce { // a reader checks each signature once, so the liar must be the first that one hears
					for asked := liar.served; liar.served == asked; {
						page, err := s.readAs(s.addPerson(false), plainly)
						require.NoError(t, err)
						assert.Equal(t, []string{"tea", "two", "three"}, textsOf(page))
					}
				}
				assert.Equal(t, []string{"tea", "two", "three"}, s.readTexts(reader))
				s.expectOusted(liar)
			})
		}
	}
}

// whole leaves alone the pages that are too short for a lie.
func whole(rewrite func(*forger)) func(*forger) {
	return func(f *forger) {
		if len(f.posts) == 3 {
			rewrite(f)
		}
	}
}

func TestWhoeverBelievedALiarIsToldAndRecovers(t *testing.T) {
	lies := map[string]func(*forger){
		"another order":         func(f *forger) { f.posts[1], f.posts[2] = f.posts[2], f.posts[1] },
		"a post that never was": func(f *forger) { f.posts = append(f.posts, f.ownPost()) },
	}
	for name, lie := range lies {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, 4)
			s.write(s.owner, "two", "three")
			victim, liar := s.addPerson(false), s.ring[1]
			s.forge(liar, func(f *forger) { lie(f); f.relink() })
			_, err := s.readAs(victim, only(liar))
			require.NoError(t, err)
			liar.lie = nil // only its signature is left to convict it

			victim.newClient()
			_, err = s.readAs(victim, plainly)
			require.ErrorIs(t, err, board.ErrContradiction)
			assert.ErrorContains(t, err, "what a server showed or confirmed to this home before")
			victim.newClient()
			assert.Equal(t, []string{"tea", "two", "three"}, s.readTexts(victim))
			s.thread.count = 3 // the auditor has seen the lie too
			s.expectOusted(liar)
		})
	}
}

func TestAFalseReceiptComesOutAtTheNextRead(t *testing.T) {
	for _, beyond := range []uint32{0, 1} {
		s := newScene(t, 3)
		s.ring[0].lie = func(response *wire.Response) {
			if head := response.GetReceipt().GetHead(); head != nil {
				response.GetReceipt().Head = &wire.Head{Count: head.GetCount() + beyond, Link: make([]byte, len(board.Hash{}))}
			}
		}
		s.write(s.owner, "two")
		_, err := s.readAs(s.owner, plainly)
		assert.ErrorContains(t, err, "what a server showed or confirmed to this home before")
		assert.Equal(t, []string{"tea", "two"}, s.readTexts(s.owner))
	}
}

func TestAFollowerTurnsFromALiar(t *testing.T) {
	s := newScene(t, 4)
	follower := s.addPerson(false)
	follower.do(follower.follow)
	s.pass(time.Second)
	var liar *node
	for _, n := range s.ring {
		s.forge(n, func(*forger) { liar = cmp.Or(liar, n) })
	}
	s.await("a member to be followed", func() bool { return liar != nil })
	s.forge(liar, func(f *forger) { f.page.Signature = nil })
	s.keepPosting(100 * time.Millisecond)
	s.await("the liar to be replaced", func() bool { return s.roster().Place(liar.peer()) < 0 })
	s.posting = false
	s.await("the follower to catch up", func() bool { return !s.writer.busy && s.thread.seen[follower] == s.thread.count })
}

func TestReplayingAnOldRecordIsALie(t *testing.T) {
	replays := map[string]func(*wire.Response, board.Roster, board.Placement){
		"roster": func(response *wire.Response, old board.Roster, _ board.Placement) { response.WithRoster(old) },
		"placement": func(response *wire.Response, _ board.Roster, old board.Placement) {
			response.Kind, response.Placement, response.Problem = nil, old.Seal, board.Errorf(board.ErrMisrouted, "it has moved").Proto()
		},
	}
	for name, replay := range replays {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, 7, "group-threads", "1")
			s.startThreads(1)
			roster, placement := s.roster(), s.auditor.placed[s.thread.alias]
			require.NoError(t, s.move(s.thread, 2))
			require.NoError(t, s.move(s.thread, 1))
			s.set("max-posts", "500") // for a new epoch
			s.heal()
			liar := s.ring[1]
			liar.lie = func(response *wire.Response) {
				if response.GetPage() != nil {
					replay(response, roster, placement)
				}
			}
			assert.Equal(t, []string{"tea"}, s.readTexts(s.addPerson(false)))
			s.expectOusted(liar)
		})
	}
}

func TestSlanderCostsAnHonestMemberNothing(t *testing.T) {
	s := newScene(t, 4)
	s.write(s.owner, "two")
	honest, slanderer, epoch := s.ring[0], s.addPerson(false), s.roster().Epoch
	page, err := s.readAs(slanderer, plainly)
	require.NoError(t, err)
	peer, genuine, invented := honest.peer(), page.Posts[1].Head(), board.Head{Count: 2}
	tell := func(request *wire.Request) error {
		return s.act(slanderer, func(ctx context.Context) error {
			response, _ := slanderer.Call(ctx, client.Call{To: s.manager.peer(), Request: request, Patience: time.Second})
			return response.Err()
		})
	}
	accuse := func(head board.Head) error {
		return tell(&wire.Request{Kind: &wire.Request_Accuse{Accuse: &wire.Accusation{
			Peer: peer[:], Board: string(s.thread.alias.Board), Key: int64(s.thread.alias.Key),
			Head: wire.HeadOf(head), Signature: honest.key.Sign(genuine.Digest(s.authority.Network, s.thread.id)),
		}}})
	}
	require.NoError(t, accuse(genuine))
	require.NoError(t, accuse(invented))
	for range 20 {
		err = accuse(genuine)
	}
	require.ErrorIs(t, err, board.ErrBusy)
	require.ErrorIs(t, tell(&wire.Request{Kind: &wire.Request_Verdict{Verdict: &wire.Verdict{Peer: peer[:]}}}), board.ErrDenied)

	// Nor does it help that a liar in the group bears false witness.
	s.forge(s.ring[1], func(f *forger) { f.posts = nil })
	s.pass(time.Minute)
	require.NoError(t, accuse(genuine))
	s.pass(time.Minute)
	assert.Equal(t, epoch, s.roster().Epoch)
}

func TestALiarIsNeverRecruitedAgain(t *testing.T) {
	s := newScene(t, 3)
	liar := s.ring[2]
	s.forge(liar, func(f *forger) { f.page.Signature = nil })
	_, err := s.readAs(s.addPerson(false), only(liar))
	require.ErrorIs(t, err, board.ErrContradiction)
	s.await("the liar to go", func() bool { return s.roster().Place(liar.peer()) < 0 })
	s.manager.crash()
	s.manager.start()
	liar.wipe()
	liar.start()
	s.pass(2 * time.Minute)
	assert.Equal(t, peersOf(s.ring[:2]...), s.roster().Peers())
}
