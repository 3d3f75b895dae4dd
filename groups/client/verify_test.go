package client

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups/wire"
)

// A stage is a network with one thread, whose copies a test may spoil.
type stage struct {
	Network   // verifying needs no more of it than is here
	authority board.Authority
	mandate   board.Mandate
	author    board.Key
	placement board.Placement
	roster    board.Roster
	copies    []*stagedCopy // three members, and then the archive
}

type stagedCopy struct {
	key     board.Key
	posts   []board.Post
	trails  time.Time // until then, it lacks the last post
	refusal error     // of reads
	silent  bool
}

// stagedPage is how many posts a page has room for.
const stagedPage = 2

func newStage() *stage {
	owner, manager := board.NewKey(), board.NewKey()
	s := &stage{author: board.NewKey(), authority: board.Authority{Network: owner.Network(), Key: manager, Warrant: board.Appoint(owner, manager.Peer())}}
	s.mandate = board.FirstMandate(owner, 0, 1, manager.Peer())
	alias := board.Alias{Board: board.General, Key: 1767225600}
	s.placement = s.authority.Place(board.Placement{Thread: board.Thread{Author: s.author.Author(), Title: "Tea"}, Alias: alias, Group: 1})
	roster := board.Roster{Group: 1, Epoch: 1}
	for _, key := range []board.Key{board.NewKey(), board.NewKey(), board.NewKey(), manager} {
		s.copies = append(s.copies, &stagedCopy{key: key, posts: s.chain("a", "b", "c", "d", "e")})
		roster.Members = append(roster.Members, board.Member{Peer: key.Peer()})
	}
	roster.Members = roster.Members[:3]
	s.roster = s.authority.SealRoster(roster)
	return s
}

func (s *stage) chain(texts ...string) (posts []board.Post) {
	head := board.EmptyHead(s.placement.ID())
	for _, text := range texts {
		post, _ := board.NewPost(s.authority.Network, s.placement.ID(), s.author, board.Content{Text: text}, board.Nonce{}) // the texts are valid
		head = head.Append(&post, time.Unix(0, 0))
		posts = append(posts, post)
	}
	return posts
}

func (*stage) Learn(board.Contact) {}

func (*stage) Servers(context.Context) []board.PeerID { return nil }

func (*stage) Now() time.Time { return time.Now() }

func (*stage) Sleep(_ context.Context, pause time.Duration) error {
	time.Sleep(pause)
	return nil
}

func (*stage) Load(string) []byte { return nil }

func (*stage) Update(string, func([]byte) []byte) error { return nil }

func (s *stage) Call(_ context.Context, call Call) (*wire.Response, error) {
	held := s.copies[slices.IndexFunc(s.copies, func(c *stagedCopy) bool { return c.key.Peer() == call.To })]
	posts := held.posts
	if time.Now().Before(held.trails) {
		posts = posts[:len(posts)-1]
	}
	switch request := call.Request; {
	case held.silent:
		return nil, board.Errorf(board.ErrUnreachable, "no answer")
	case request.GetSurvey() != nil, request.GetConsult() != nil:
		charter := s.authority.SealCharter(board.Charter{Version: 2, Groups: []board.GroupID{1}})
		return (&wire.Response{Charter: charter.Seal}).WithRoster(s.roster), nil
	case request.GetLocate() != nil:
		return (&wire.Response{Placement: s.placement.Seal}).WithRoster(s.roster), nil
	case request.GetList() != nil:
		row := &wire.Row{Title: s.placement.Title, Board: string(board.General), Key: int64(s.placement.Alias.Key), Posts: uint32(len(posts)), Group: 1}
		return &wire.Response{Kind: &wire.Response_Listing{Listing: &wire.Listing{Rows: []*wire.Row{row}}}}, nil
	case held.refusal != nil:
		return wire.Refusal(held.refusal), nil
	default:
		return &wire.Response{Kind: &wire.Response_Page{Page: s.page(held.key, posts, request.GetRead())}}, nil
	}
}

func (s *stage) page(key board.Key, posts []board.Post, read *wire.Read) *wire.Page {
	head, from := posts[len(posts)-1].Head(), int(max(read.GetFrom(), 1))
	page := &wire.Page{Head: wire.HeadOf(head), Signature: key.Sign(head.Digest(s.authority.Network, s.placement.ID()))}
	if from > 1 {
		page.Before = posts[from-2].Link[:]
	}
	for i, post := range posts[from-1:] {
		if i >= stagedPage {
			if read.GetBare() {
				break
			}
			post = post.Outline()
		}
		page.Posts = append(page.Posts, post.Encode())
	}
	return page
}

func (s *stage) client() *Client {
	return New(Config{Identity: board.Identity{Network: s.authority.Network}, Mandate: s.mandate, Network: s, Cache: s})
}

func verdicts(t *testing.T, c *Client) (found []Verdict, findings string) {
	reports, err := c.Verify(t.Context())
	require.NoError(t, err)
	require.Len(t, reports, 1)
	for _, held := range reports[0].Copies {
		found, findings = append(found, held.Verdict), findings+fmt.Sprint(held.Findings)
	}
	assert.Equal(t, slices.Equal(found, []Verdict{Sound, Sound, Sound, Sound}), reports[0].Sound())
	return found, findings
}

func TestVerifyNamesTheFaultyCopy(t *testing.T) {
	for name, test := range map[string]struct {
		spoil   func(*stage, *stagedCopy)
		verdict Verdict
		finding string
	}{
		"whole":           {func(*stage, *stagedCopy) {}, Sound, ""},
		"a moment behind": {func(_ *stage, c *stagedCopy) { c.trails = time.Now().Add(5 * time.Second) }, Sound, ""},
		"stays behind":    {func(_ *stage, c *stagedCopy) { c.posts = c.posts[:3] }, Behind, "it has 3 of the posts, and should have 5"},
		"lacks a thread":  {func(_ *stage, c *stagedCopy) { c.posts = nil }, Behind, "it has 0 of the posts, and should have 5"},
		"forked":          {func(s *stage, c *stagedCopy) { c.posts = s.chain("a", "b", "d", "c", "e", "f") }, Differs, "from post 3 on"},
		"catches up wrongly": {func(s *stage, c *stagedCopy) {
			c.posts, c.trails = s.chain("a", "b", "c", "d", "x"), time.Now().Add(time.Second)
		}, Differs, "after post 4"},
		"bad signature": {func(_ *stage, c *stagedCopy) { c.posts[4].Signature = c.posts[0].Signature }, Damaged, "post 5 was not signed"},
		"bad link":      {func(_ *stage, c *stagedCopy) { c.posts[1].Link[0]++ }, Damaged, "post 2 does not match"},
		"other text": {func(s *stage, c *stagedCopy) {
			other := s.chain("a", "b", "c", "x")[3]
			other.ID, other.Link = c.posts[3].ID, c.posts[3].Link
			c.posts[3] = other
		}, Damaged, "not those that the links name"},
		"unreadable": {func(_ *stage, c *stagedCopy) { c.refusal = board.Errorf(board.ErrMisrouted, "bad checksum") }, Damaged, "bad checksum"},
	} {
		for spoiled := range 4 {
			t.Run(fmt.Sprint(name, " ", spoiled), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					s := newStage()
					test.spoil(s, s.copies[spoiled])
					want := []Verdict{Sound, Sound, Sound, Sound}
					want[spoiled] = test.verdict
					found, findings := verdicts(t, s.client())
					assert.Equal(t, want, found)
					assert.Contains(t, findings, test.finding)
				})
			})
		}
	}
}

func TestVerifyTakesNothingOnTrustFromEarlierReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStage()
		c := s.client()
		require.NoError(t, c.Read(t.Context(), s.placement.Alias, ReadOptions{}, func(Page) error { return nil }))
		_, err := c.Boards(t.Context()) // so that the groups are known while the manager is silent
		require.NoError(t, err)

		s.copies[0].posts[1].Signature = s.copies[0].posts[0].Signature
		s.copies[1].posts = s.chain("a", "b", "c", "d", "x")
		s.copies[2].posts = s.copies[1].posts
		s.copies[3].silent = true
		found, _ := verdicts(t, c)
		assert.Equal(t, []Verdict{Damaged, Differs, Differs, Silent}, found)
	})
}
