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
	"kairan/board/dat"
	"kairan/groups/client"
	"kairan/groups/wire"
)

const oldKey board.ThreadKey = 1231808850

var oldThread = board.Alias{Board: board.General, Key: oldKey}

// logOf makes a log whose posts have some 30 KB each, so that four make two batches.
func logOf(title string, posts int) dat.Log {
	log := dat.Log{Key: oldKey, Title: title}
	for i := range posts {
		at := time.Unix(int64(oldKey)+int64(i), 0)
		text := fmt.Sprintf("%s %d ", title, i+1) + strings.Repeat("x", 30_000)
		log.Posts = append(log.Posts, board.Content{Name: "n ◆0123456789", Text: text, Logged: &board.Logged{Date: dat.FormatDate(at), ID: "old", Time: at}})
	}
	return log
}

func (s *scene) importAs(p *person, log dat.Log) (imported client.Imported, _ error) {
	s.t.Helper()
	err := s.act(p, func(ctx context.Context) (err error) {
		imported, err = p.client.Import(ctx, board.General, log)
		return err
	})
	return imported, err
}

func (s *scene) imports(p *person, log dat.Log, added board.Number) client.Imported {
	s.t.Helper()
	imported, err := s.importAs(p, log)
	require.NoError(s.t, err)
	require.Equal(s.t, added, imported.Added)
	return imported
}

// postsOf reads a thread as a newcomer, in however many pages.
func (s *scene) postsOf(thread board.Alias, options client.ReadOptions) (posts []board.Post) {
	s.t.Helper()
	p := s.addPerson(false)
	require.NoError(s.t, s.act(p, func(ctx context.Context) error {
		return p.client.Read(ctx, thread, options, func(page client.Page) error { posts = append(posts, page.Posts...); return nil })
	}))
	return posts
}

func (s *scene) expectLog(thread board.Alias, log dat.Log, options client.ReadOptions) {
	s.t.Helper()
	posts := s.postsOf(thread, options)
	require.Len(s.t, posts, len(log.Posts))
	for i, post := range posts {
		require.True(s.t, post.Text == log.Posts[i].Text, "post %d", i+1)
		require.Equal(s.t, board.Byline{Name: "n ◆0123456789", ID: "old", Time: log.Posts[i].Logged.Time}, post.Byline())
	}
}

func (s *scene) listed() (threads []client.Listed) {
	require.NoError(s.t, s.act(s.owner, func(ctx context.Context) error {
		listing, err := s.owner.client.List(ctx, board.General)
		threads = listing.Threads
		return err
	}))
	return threads
}

func (s *scene) addModerator() *person {
	p := s.addMember()
	s.rule(against(p, board.ActAppoint))
	return p
}

func TestALogLargerThanAnyTransactionArrivesAndStaysLowInTheList(t *testing.T) {
	s := newScene(t, 3)
	s.set("rate", "1")
	s.set("max-posts", "30")
	moderator, log := s.addModerator(), logOf("old", 40)
	log.Posts[1].Text = strings.Repeat("y", board.MaxLoggedTextBytes)
	s.imports(moderator, log, 40)
	s.expectLog(oldThread, log, freshly)
	last := s.listed()[1]
	assert.Equal(t, oldThread, last.Thread)
	assert.Equal(t, int64(oldKey)+39, last.Bumped.Unix())
	for _, title := range []string{"second", "third"} {
		s.imports(moderator, logOf(title, 1), 1)
	}
}

func TestASecondImportAddsOnlyWhatIsNew(t *testing.T) {
	s := newScene(t, 3)
	moderator := s.addModerator()
	s.imports(s.owner, logOf("old", 2), 2)
	assert.Equal(t, oldKey+1, s.imports(s.owner, logOf("other", 1), 1).Thread.Key)
	assert.Equal(t, oldKey+1, s.imports(moderator, logOf("other", 2), 1).Thread.Key)
	s.imports(moderator, logOf("old", 8), 6)
	s.imports(s.owner, logOf("old", 3), 0)
	s.expectLog(oldThread, logOf("old", 8), freshly)

	for _, number := range []board.Number{1, 3} {
		s.rule(client.Order{Kind: board.ActDelete, Thread: oldThread, Number: number})
	}
	log := logOf("old", 9)
	log.Posts[3] = board.Content{Logged: &board.Logged{Deleted: true}}
	assert.Equal(t, []board.Number{4}, s.imports(s.owner, log, 1).Kept)
	s.awaitGone("old 3 ")
	erased := s.postsOf(oldThread, freshly)[2]
	assert.Equal(t, board.Byline{Time: log.Posts[2].Logged.Time}, erased.Byline(), "it must not show the importer's ID")

	log.Posts[4].Text = "edited"
	_, err := s.importAs(s.owner, log)
	assert.ErrorContains(t, err, "its post 5 is not the one that was imported")
	require.NoError(t, s.act(s.owner, func(ctx context.Context) error {
		_, err := s.owner.client.Post(ctx, oldThread, client.Draft{Content: board.Content{Text: "local"}})
		return err
	}))
	s.imports(s.owner, logOf("old", 9), 0)
	s.rule(client.Order{Kind: board.ActDelete, Thread: oldThread, Number: 10})
	_, err = s.importAs(s.owner, logOf("old", 11))
	assert.ErrorContains(t, err, "a reply here has taken the number 10")

	s.rule(client.Order{Kind: board.ActDeleteThread, Thread: board.Alias{Board: board.General, Key: oldKey + 1}})
	assert.Empty(t, s.imports(moderator, logOf("other", 3), 0).Title)
	s.awaitGone("other")
}

func TestADeletedLogFromTheFutureStaysDeleted(t *testing.T) {
	s := newScene(t, 3)
	log := logOf("notice", 1)
	log.Posts[0].Logged.Time = dawn.AddDate(5, 0, 0)
	s.imports(s.owner, log, 1)
	s.rule(client.Order{Kind: board.ActDeleteThread, Thread: oldThread})
	assert.Equal(t, oldThread, s.imports(s.owner, log, 0).Thread)
}

func TestManyLogsOfOneKeyAllArrive(t *testing.T) {
	s := newScene(t, 3)
	keys := map[board.ThreadKey]bool{}
	for i := range 12 {
		p := s.addPerson(true)
		p.do(func(ctx context.Context) {
			imported, err := p.client.Import(ctx, board.General, logOf(fmt.Sprint("log ", i), 1))
			assert.NoError(t, err)
			keys[imported.Thread.Key] = true
		})
	}
	s.pass(time.Minute)
	assert.Len(t, keys, 12)
}

func TestTwoImportsOfOneLogMakeOneThread(t *testing.T) {
	s := newScene(t, 3)
	rival := s.addModerator()
	var theirs client.Imported
	rival.do(func(ctx context.Context) {
		var err error
		theirs, err = rival.client.Import(ctx, board.General, logOf("old", 5))
		assert.NoError(t, err)
	})
	ours, err := s.importAs(s.owner, logOf("old", 6))
	require.NoError(t, err)
	s.await("the rival", func() bool { return !rival.busy })
	assert.EqualValues(t, 6, ours.Added+theirs.Added)
	assert.Len(t, s.listed(), 2)
	s.expectLog(oldThread, logOf("old", 6), freshly)
}

func TestAnImportAndANewThreadNeverShareAKey(t *testing.T) {
	for delay := time.Duration(0); delay < 20*time.Millisecond; delay += 2 * time.Millisecond {
		s := newScene(t, 2)
		s.pass(time.Second - s.elapsed%time.Second)
		rival, log := s.addPerson(false), logOf("old", 1)
		log.Key = board.ThreadKey(rival.Now().Unix())
		rival.do(func(ctx context.Context) {
			_ = rival.Sleep(ctx, delay)
			rival.write(ctx, nil, "new")
		})
		s.imports(s.owner, log, 1)
		s.await("the rival", func() bool { return !rival.busy })
		require.Len(t, s.listed(), 3, "after %s", delay)
	}
}

func TestOnlyModeratorsImport(t *testing.T) {
	s := newScene(t, 3)
	member, dismissed, content := s.addMember(), s.addModerator(), logOf("posing", 1).Posts[0]
	_, err := s.importAs(member, logOf("old", 1))
	assert.ErrorContains(t, err, "only the network's owner and moderators can import")
	assert.ErrorContains(t, s.act(member, func(ctx context.Context) error {
		_, err := member.client.Post(ctx, s.thread.alias, client.Draft{Content: content})
		return err
	}), board.ErrPosingAsImported.Message)
	_, err = s.run(member, board.Statement{Verb: board.Reply, Thread: s.thread.alias, Content: content})
	assert.ErrorIs(t, err, board.ErrDenied)

	consign := func(p *person, permit board.Seal, content board.Content) error {
		post, err := board.NewPost(s.authority.Network, s.thread.id, p.identity.Key, content, board.Nonce{})
		require.NoError(t, err)
		request := &wire.Request{Group: 1, Kind: &wire.Request_Consign{Consign: &wire.Consign{Permit: permit, After: 1, Posts: [][]byte{post.Encode()}}}}
		return s.ask(s.ring[0], p.caller(), request)
	}
	permit := s.authority.Permit(board.Permit{Author: dismissed.identity.Key.Author(), Thread: s.thread.id}).Seal
	assert.ErrorIs(t, consign(member, nil, content), board.ErrDenied)
	assert.ErrorIs(t, consign(member, permit, content), board.ErrDenied)
	assert.ErrorIs(t, consign(dismissed, permit, board.Content{Text: "typed"}), board.ErrDenied)
	start := board.Thread{Author: member.identity.Key.Author(), Title: "posing"}
	adoption := &wire.Statement{Verb: uint32(board.Adopt), Board: "general", Start: start.Proto(), Staged: &wire.Staged{Group: 1, Key: int64(oldKey), Count: 1}}
	request := &wire.Request{Kind: &wire.Request_Transact{Transact: &wire.Transact{Statements: []*wire.Statement{adoption}}}}
	assert.ErrorIs(t, s.ask(s.manager, member.caller(), request), board.ErrDenied)

	// A post that does not carry its permit is all that a false main could slip in.
	require.NoError(t, consign(dismissed, permit, content))
	slipped := s.postsOf(s.thread.alias, freshly)[1]
	assert.False(t, slipped.IsImported())
	assert.Equal(t, []string{"n ◇0123456789", slipped.Author.String()}, []string{slipped.Byline().Name, slipped.Byline().ID})

	s.rule(against(dismissed, board.ActDismiss))
	assert.ErrorIs(t, consign(dismissed, permit, content), board.ErrDenied)
}

// TestDeathAmidAnImport kills a peer at each batch and each message of the commit.
func TestDeathAmidAnImport(t *testing.T) {
	cues := map[string][]cue{"first_batch": {sendsPosts}, "second_batch": {sendsPosts, sendsPosts, sendsPosts}}
	for _, step := range []wire.Step{"prepare", wire.StepLogVote, "commit", wire.StepLogDecision} {
		cues[string(step)] = []cue{sends(step)}
	}
	for name, cues := range cues {
		for place, role := range []string{"main", "sub", "manager"} {
			t.Run(name+"/"+role, func(t *testing.T) {
				t.Parallel()
				s, log := newScene(t, 4), logOf("old", 8)
				s.owner.do(func(ctx context.Context) {
					_, err := s.owner.client.Import(ctx, board.General, log)
					assert.NoError(t, err)
				})
				for _, cue := range cues {
					s.at(cue)
				}
				s.kill([]*node{s.ring[0], s.ring[1], s.manager}[place])
				s.await("the import", func() bool { return !s.owner.busy })
				s.conclude()
				require.Len(t, s.listed(), 2)
				for _, n := range append(s.members(1), s.manager) {
					s.expectLog(oldThread, log, only(n))
				}
			})
		}
	}
}

func TestABrokenImportLeavesNoThreadAndInTimeNoText(t *testing.T) {
	s := newScene(t, 2)
	importer := s.addPerson(true)
	importer.do(func(ctx context.Context) { _, _ = importer.client.Import(ctx, board.General, logOf("litter", 8)) })
	s.at(sendsPosts)
	importer.stop()
	s.imports(s.owner, logOf("old", 1), 1)
	require.NotEmpty(t, s.holdersOf("litter"))
	assert.Len(t, s.listed(), 2)
	s.pass(10 * time.Minute)
	s.awaitGone("litter")
	s.expectLog(oldThread, logOf("old", 1), freshly)
	s.addNode(s.newKey()).start() // it copies a journal with a hole in it
	s.conclude()
}

func TestImportsGoOnThroughASplit(t *testing.T) {
	s := newScene(t, 6)
	s.startThreads(1)
	importer := s.addPerson(true)
	var threads []board.Alias
	splitting := true
	importer.do(func(ctx context.Context) {
		for more := true; more; {
			more = splitting
			log := logOf("old", 4)
			log.Key -= board.ThreadKey(len(threads))
			imported, err := importer.client.Import(ctx, board.General, log)
			assert.NoError(t, err)
			threads = append(threads, imported.Thread)
			_ = importer.Sleep(ctx, 50*time.Millisecond)
		}
	})
	s.at(sendsPosts)
	require.NoError(t, s.split(1))
	splitting = false
	s.await("the imports", func() bool { return !importer.busy })
	for _, thread := range threads {
		s.expectLog(thread, logOf("old", 4), freshly)
	}
	assert.False(t, slices.ContainsFunc(s.listed(), func(l client.Listed) bool { return l.Group == 1 }))
	s.imports(importer, logOf("old", 5), 1)
	s.expectLog(oldThread, logOf("old", 5), freshly)
}
