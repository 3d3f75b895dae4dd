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
	"kairan/board/boardpb"
	"kairan/groups"
	"kairan/groups/client"
	"kairan/groups/wire"
)

func deletion(thread *threadRecord, number board.Number) client.Order {
	return client.Order{Kind: board.ActDelete, Thread: thread.alias, Number: number}
}

func against(p *person, kind board.ActKind) client.Order {
	return client.Order{Kind: kind, Member: p.identity.Key.Author().String()}
}

func (s *scene) awaitGone(text string) {
	s.t.Helper()
	s.runUntil(15*time.Second, func() bool { s.runFor(100 * time.Millisecond); return len(s.holdersOf(text)) == 0 })
	require.NoError(s.t, s.failure)
	require.Empty(s.t, s.holdersOf(text))
}

func TestTheNextReadOfAnyCopyShowsADeletion(t *testing.T) {
	s := newScene(t, 3)
	author := s.addPerson(false)
	s.write(author, "secret", "three")
	s.pass(3 * time.Second)
	holders := append(slices.Clone(s.ring), s.manager)
	for _, n := range holders { // which fills their caches
		page, err := s.readAs(author, only(n))
		require.NoError(t, err)
		require.Equal(t, []string{"tea", "secret", "three"}, textsOf(page))
	}
	_, err := s.order(s.addPerson(false), deletion(s.thread, 2))
	require.ErrorIs(t, err, board.ErrDenied)
	_, err = s.order(author, deletion(s.thread, 2))
	require.NoError(t, err)
	assert.Empty(t, s.holdersOf("secret"))
	for _, n := range holders {
		page, err := s.readAs(author, only(n))
		require.NoError(t, err)
		assert.Equal(t, []string{"tea", "", "three"}, textsOf(page))
	}
	s.conclude()
}

func TestARetryDoesNotBringADeletedPostBack(t *testing.T) {
	s := newScene(t, 3)
	first, err := s.postKeyed(s.owner, "key")
	require.NoError(t, err)
	require.NotEmpty(t, s.holdersOf("hello"))
	s.rule(deletion(s.thread, first.Number))
	s.blackout(s.ring, 0, 0)
	s.heal()
	again, err := s.postKeyed(s.owner, "key")
	require.NoError(t, err)
	assert.Equal(t, first.Number, again.Number)
	assert.Empty(t, s.holdersOf("hello"))
}

func TestDeletionsFollowThreadsAndReachThoseWhoReturn(t *testing.T) {
	s := newScene(t, 8, "group-threads", "1000").addManagers()
	s.scrubEvery = 2 * time.Second
	doomed := s.start(s.owner, "secret title")
	s.write(s.owner, "secret reply")
	_, err := s.run(s.owner, reply(s.thread, "secret script"))
	require.NoError(t, err)
	s.pass(3 * time.Second)
	away := []*node{s.members(1)[1], without(s.managers(), s.auditor.leader)[0]}
	for _, n := range away {
		n.crash()
	}
	s.rule(deletion(s.thread, 2))
	s.rule(deletion(s.thread, 3))
	s.rule(client.Order{Kind: board.ActDeleteThread, Thread: doomed.alias})
	for _, n := range away {
		require.Contains(t, s.holding("secret"), n)
		n.start()
	}
	s.awaitGone("secret")

	s.heal()
	require.NoError(t, s.split(1))
	require.NoError(t, s.move(s.thread, s.auditor.roster(doomed).Group))
	s.members(s.auditor.roster(doomed).Group)[0].wipe()
	s.addNode(s.newKey()).start()
	s.pass(10 * time.Second)
	s.conclude()
	assert.Empty(t, s.holdersOf("secret"))
	assert.True(t, s.page(doomed.alias).Deleted)
	assert.False(t, s.noted("damaged"))
}

func without(nodes []*node, one *node) []*node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return n == one })
}

func TestAClosedGroupsCopiesAreClearedToo(t *testing.T) {
	s := newScene(t, 3)
	s.write(s.owner, "secret")
	s.pass(3 * time.Second)
	// Its last vote, which holds the title, never gets its decision.
	p := s.addPerson(false)
	p.do(func(ctx context.Context) {
		_, _ = p.client.Transact(ctx, client.Script{Statements: []board.Statement{reply(s.thread, "late")}, Timeout: time.Second})
	})
	s.at(sends("yes"))
	for _, n := range s.ring {
		n.crash()
	}
	s.pass(10 * time.Second)
	s.rule(client.Order{Kind: board.ActDeleteThread, Thread: s.thread.alias})
	require.NoError(t, s.recoverGroup(1))
	for _, n := range s.ring {
		n.start()
	}
	s.awaitGone("secret")
	s.awaitGone("tea")
	s.awaitGone("late")
}

func TestAPurgeReachesEveryGroupWhateverItsClock(t *testing.T) {
	s := newScene(t, 6, "group-threads", "1")
	other, spammer := s.start(s.owner, "other"), s.addMember()
	require.NotEqual(t, s.auditor.roster(s.thread).Group, s.auditor.roster(other).Group)
	s.ring[0].skew = time.Hour
	s.pass(time.Second)
	s.heal()
	for i := range 100 { // more than one slice of a sweep
		s.write(spammer, fmt.Sprint("spam", i, strings.Repeat(".", 20_000)))
	}
	_, err := s.run(spammer, reply(other, "spam"))
	require.NoError(t, err)
	own := s.start(spammer, "spam title")
	_, err = s.run(s.owner, reply(own, "an answer"))
	require.NoError(t, err)

	s.rule(against(spammer, board.ActPurge))
	s.awaitGone("spam")
	assert.Equal(t, []string{"", "an answer"}, textsOf(s.page(own.alias)))
	_, err = s.postKeyed(spammer, "more")
	require.ErrorIs(t, err, board.ErrDenied)
	_, err = s.run(spammer, reply(other, "more"))
	require.ErrorIs(t, err, board.ErrDenied)

	s.rule(against(spammer, board.ActUnban))
	_, err = s.run(spammer, reply(other, "by script"))
	require.NoError(t, err)
	s.write(spammer, "by post")
	reformed := s.start(spammer, "sorry")
	assert.Equal(t, []string{"other", "", "by script"}, textsOf(s.page(other.alias)))
	assert.Contains(t, textsOf(s.page(s.thread.alias)), "by post")
	assert.Equal(t, "sorry", s.page(reformed.alias).Title)
}

func TestASweepThatIsCutShortGoesOnAfterARestart(t *testing.T) {
	s := newScene(t, 3)
	spammer := s.addMember()
	for i := range 200 {
		s.write(spammer, fmt.Sprint("spam", i, strings.Repeat(".", 20_000)))
	}
	s.owner.do(func(ctx context.Context) { _, _ = s.owner.client.Moderate(ctx, against(spammer, board.ActPurge)) })
	victim := s.ring[2]
	s.await("the sweep to be under way", func() bool { return !slices.Contains(s.holding("spam0."), victim) })
	victim.crash()
	require.Contains(t, s.holding("spam199."), victim)
	victim.start()
	s.awaitGone("spam")
}

func TestRulingsOutliveTheRestoreOfAnOlderBackup(t *testing.T) {
	s := newScene(t, 3)
	dismissed, pardoned := s.addMember(), s.addMember()
	s.rule(against(dismissed, board.ActAppoint))
	s.rule(against(pardoned, board.ActBan))
	doomed := s.start(s.owner, "secret title")
	s.write(s.owner, "secret reply")
	var invite board.Invite
	require.NoError(t, s.act(s.owner, func(ctx context.Context) (err error) {
		invite, err = s.owner.client.Invite(ctx, 0, time.Hour)
		return err
	}))
	s.pass(3 * time.Second)
	saved := s.manager.backUp()

	banned, unknown := s.addMember(), s.addMember()
	s.write(unknown, "joined since")
	for range 100 { // more than one page of rulings
		s.rule(client.Order{Kind: board.ActPin, Thread: s.thread.alias})
		s.rule(client.Order{Kind: board.ActUnpin, Thread: s.thread.alias})
	}
	s.rule(deletion(s.thread, 2))
	s.rule(client.Order{Kind: board.ActDeleteThread, Thread: doomed.alias})
	s.rule(against(banned, board.ActBan))
	s.rule(against(pardoned, board.ActUnban))
	s.rule(against(dismissed, board.ActDismiss))
	s.rule(client.Order{Kind: board.ActRevoke, Invite: invite.String()})

	s.restore(saved)
	require.NotEmpty(t, s.holdersOf("secret"))
	newcomer := s.addPerson(false)
	assert.ErrorContains(t, s.act(newcomer, func(ctx context.Context) error {
		_, _, err := newcomer.client.Join(ctx, invite.Secret, board.PeerID{})
		return err
	}), "revoked")
	s.awaitGone("secret")
	s.heal()
	_, err := s.order(dismissed, deletion(s.thread, 1))
	require.ErrorIs(t, err, board.ErrDenied)
	_, err = s.run(banned, reply(s.thread, "x"))
	require.ErrorIs(t, err, board.ErrDenied)
	_, err = s.run(pardoned, reply(s.thread, "y"))
	require.NoError(t, err)

	// The new generation's word outranks the old one's.
	s.rule(against(pardoned, board.ActBan))
	s.rule(against(unknown, board.ActBan))
	for _, p := range []*person{pardoned, unknown} {
		_, err = s.postKeyed(p, "z")
		require.ErrorIs(t, err, board.ErrDenied)
	}
	require.NoError(t, s.act(s.owner, func(ctx context.Context) error {
		log, err := s.owner.client.Log(ctx)
		assert.Len(t, log, 210)
		return err
	}))
	s.conclude()
}

func TestARemovedPeerIsReplacedAndLearnsNothingMore(t *testing.T) {
	s := newScene(t, 4)
	outcast, key := s.ring[0], s.newKey()
	outcast.sender.Certificate = s.authority.Certify(board.Certificate{Author: key.Author(), Peer: outcast.peer()})
	act := board.Act{Kind: board.ActRemove, Author: key.Author(), Peer: outcast.peer()}.SignedBy(s.authority.Network, s.owner.identity.Key, board.Nonce{})
	s.keepPosting(50 * time.Millisecond)
	require.NoError(t, s.ask(s.manager, s.owner.caller(), &wire.Request{Kind: &wire.Request_Act{Act: act.Proto()}}))
	s.await("its replacement", func() bool { return s.roster().Place(outcast.peer()) < 0 && len(s.roster().Full()) == 3 })
	s.write(s.owner, "news")
	list := &wire.Request{Group: 1, Kind: &wire.Request_List{List: &wire.List{}}}
	for _, n := range without(s.nodes, outcast) {
		assert.ErrorIs(t, s.ask(n, outcast.sender.Caller, list), board.ErrDenied, n.name)
		fetch := &wire.Ring{Group: 1, Epoch: uint64(s.roster().Epoch), Kind: &wire.Ring_Fetch{Fetch: &wire.Fetch{}}}
		assert.Zero(t, s.count(func(_ *node, letter groups.Letter) bool { return letter.To == outcast.peer() }, func() {
			outcast.send(n, &wire.Message{Kind: &wire.Message_Ring{Ring: fetch}})
			s.pass(time.Second)
		}), n.name)
	}
	assert.NotContains(t, s.holding("news"), outcast)
	outcast.crash()
	s.conclude()
}

func TestAnAuthorCannotShieldAPostOrDeleteAnothers(t *testing.T) {
	s := newScene(t, 3)
	author := s.addPerson(false)
	s.write(author, "secret")
	posts := s.page(s.thread.alias).Posts
	for _, claim := range []struct {
		post   board.PostID
		number board.Number
	}{{posts[0].ID, 1}, {posts[1].ID, 1}, {posts[0].ID, 2}} {
		act := board.Act{Kind: board.ActDelete, Thread: s.thread.id, Alias: s.thread.alias, Number: claim.number, Post: claim.post, Author: posts[1].Author}
		act = act.SignedBy(s.authority.Network, author.identity.Key, board.Nonce{})
		request := &wire.Request{Kind: &wire.Request_Act{Act: act.Proto()}}
		require.ErrorIs(t, s.ask(s.manager, s.owner.caller(), request), board.ErrDenied)
		require.NoError(t, s.ask(s.manager, author.caller(), request))
	}
	require.Equal(t, []string{"tea", "secret"}, textsOf(s.page(s.thread.alias)))
	s.rule(deletion(s.thread, 2))
	assert.Equal(t, []string{"tea", ""}, textsOf(s.page(s.thread.alias)))
}

func TestAnUnsignedActIsCaughtAndItsServerReplaced(t *testing.T) {
	ownRuling := func(f *forger) *board.Ruling {
		act := board.Act{Kind: board.ActDeleteThread, Thread: f.thread.id}.SignedBy(f.authority.Network, f.liar.key, board.Nonce{})
		return board.Authority{Network: f.authority.Network, Key: f.liar.key, Warrant: f.authority.Warrant}.Rule(board.Ruling{Act: act})
	}
	lies := map[string]func(f *forger, genuine *board.Ruling){
		"its own deletion":        func(f *forger, _ *board.Ruling) { f.posts[0] = f.posts[0].Erase(ownRuling(f)) },
		"another post's deletion": func(f *forger, genuine *board.Ruling) { f.posts[0] = f.posts[0].Erase(genuine) },
		"a bare closing":          func(f *forger, _ *board.Ruling) { f.page.Closed = true },
		"a deletion as a closing": func(f *forger, genuine *board.Ruling) { f.page.Closed, f.page.Closing = true, genuine.Seal },
	}
	for name, lie := range lies {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, 4)
			s.write(s.owner, "two", "three")
			genuine, reader, liar := s.rule(deletion(s.thread, 2)).Ruling, s.addPerson(false), s.ring[1]
			s.readTexts(reader) // having checked the posts before must not blind it
			s.forge(liar, func(f *forger) {
				if len(f.posts) > 0 {
					lie(f, genuine)
				}
			})
			_, err := s.readAs(reader, only(liar))
			require.ErrorContains(t, err, "without a signed act")
			assert.Equal(t, []string{"tea", "", "three"}, s.readTexts(reader))
			s.expectOusted(liar)
		})
	}
}

func TestAListingsMarksAreChecked(t *testing.T) {
	s := newScene(t, 3)
	other := s.start(s.owner, "other")
	pin := s.rule(client.Order{Kind: board.ActPin, Thread: other.alias})
	for name, lie := range map[string]func(*wire.Row){
		"pinned":  func(row *wire.Row) { row.Pin = pin.Seal },
		"deleted": func(row *wire.Row) { row.Title, row.Untitled = "", s.auditor.placed[s.thread.alias].Seal.Bare() },
	} {
		for _, n := range s.ring {
			n.lie = func(response *wire.Response) {
				for _, row := range response.GetListing().GetRows() {
					lie(row)
				}
			}
		}
		assert.ErrorContains(t, s.act(s.owner, func(ctx context.Context) error {
			_, err := s.owner.client.List(ctx, "")
			return err
		}), "without a signed act", name)
	}
}

// tamper has a node change each batch that it sends to a recruit or the archive.
func (s *scene) tamper(liar *node, change func(*wire.PostEntry, board.Post)) {
	s.auditor.listener = func(from *node, letter groups.Letter) {
		for _, b := range letter.Message.GetRing().GetFetched().GetStretch().GetBatches() {
			for _, entry := range b.GetPosts() {
				if post, err := board.DecodePost(s.authority.Network, s.thread.id, entry.GetPost()); from == liar && err == nil {
					change(entry, post)
				}
			}
		}
	}
}

func TestCopiersTakeNoGapOrDeletionOnOneMembersWord(t *testing.T) {
	lies := map[string]func(*scene, *wire.PostEntry, board.Post){
		"hollow": func(_ *scene, entry *wire.PostEntry, post board.Post) {
			entry.Post, entry.Hollow = nil, wire.HeadOf(post.Head())
		},
		"erased": func(s *scene, entry *wire.PostEntry, post board.Post) {
			erased := post.Erase(s.authority.Rule(board.Ruling{Act: board.Act{Kind: board.ActDeleteThread, Thread: s.thread.id}}))
			entry.Post = erased.Encode()
		},
	}
	for name, lie := range lies {
		for place := range 3 {
			t.Run(fmt.Sprint(name, " by member ", place), func(t *testing.T) {
				s := newScene(t, 3)
				s.tamper(s.ring[place], func(entry *wire.PostEntry, post board.Post) { lie(s, entry, post) })
				for i := range 10 {
					s.write(s.owner, fmt.Sprint("post ", i))
					s.pass(time.Second)
				}
				recruit := s.addNode(s.newKey())
				recruit.start()
				s.set("replicas", "4")
				s.await("the recruit to be full", func() bool { return slices.Contains(s.roster().Full(), recruit.peer()) })
				s.auditor.listener = nil
				s.conclude()
			})
		}
	}
}

func TestARemovedManagerCanNeitherReseatAGroupNorPassForTheOwner(t *testing.T) {
	s := newScene(t, 6).addManagers()
	removed := without(s.managers(), s.manager)[0]
	authority, _ := s.mandate.Authority(s.authority.Network, removed.key)
	s.appoint(removed, false)
	s.heal()
	s.pass(5 * time.Second)

	usurper := s.newKey()
	caller := board.Caller{Certificate: authority.Certify(board.Certificate{Author: usurper.Author(), Owner: true})}
	act := board.Act{Kind: board.ActDeleteThread, Thread: s.thread.id, Alias: s.thread.alias}.SignedBy(s.authority.Network, usurper, board.Nonce{})
	assert.ErrorIs(t, s.ask(s.auditor.leader, caller, &wire.Request{Kind: &wire.Request_Act{Act: act.Proto()}}), board.ErrDenied)

	ruling := authority.Rule(board.Ruling{Act: act, Edition: board.Edition{Lineage: 1, Serial: 1}})
	removed.send(s.auditor.leader, (&wire.Docket{Rulings: [][]byte{ruling.Seal}}).Message())
	retired := authority.SealRoster(board.Roster{Group: 1, Epoch: s.roster().Epoch + 100, Members: s.roster().Members, Retired: true})
	for _, n := range s.nodes {
		removed.send(n, &wire.Message{Kind: &wire.Message_Ring{Ring: &wire.Ring{Group: 1, Epoch: uint64(retired.Epoch), Roster: retired.Seal}}})
	}
	s.pass(time.Second)
	assert.Subset(t, s.holding("tea"), s.members(1))
	assert.Equal(t, []string{"tea"}, textsOf(s.page(s.thread.alias)))
	s.conclude()
}

// FuzzActs has the owner, or anyone, sign anything at all about the thread. Every copy must still pass its checks.
func FuzzActs(f *testing.F) {
	for _, kind := range []board.ActKind{board.ActDelete, board.ActDeleteThread, board.ActClose, board.ActPin, board.ActPurge, board.ActRevoke} {
		f.Add(board.Encode(&boardpb.Act{Kind: string(kind), Number: 1<<32 - 1, LatestMs: 1<<63 - 1}), true)
	}
	f.Fuzz(func(t *testing.T, encoded []byte, byOwner bool) {
		var sent boardpb.Act
		if board.Decode(encoded, &sent) != nil {
			return
		}
		s := newScene(t, 2)
		signer, act := s.addPerson(byOwner).identity, board.ActFrom(&sent)
		act.Thread, act.Alias, act.Author = s.thread.id, s.thread.alias, s.addPerson(false).identity.Key.Author()
		act = act.SignedBy(s.authority.Network, signer.Key, act.Nonce)
		err := s.ask(s.manager, board.Caller{Certificate: signer.Certificate}, &wire.Request{Kind: &wire.Request_Act{Act: act.Proto()}})
		require.True(t, byOwner || err != nil)
		s.conclude()
		require.False(t, s.noted("damaged"))
	})
}
