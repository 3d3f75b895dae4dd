package board

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board/boardpb"
)

var ruledAt = time.UnixMilli(1_700_000_001_000)

func rule(act Act) *Ruling {
	return authority.Rule(Ruling{Act: act.SignedBy(network, other, Nonce{5}), Edition: Edition{Serial: 1}, Time: ruledAt, Until: ruledAt})
}

func deletionOf(post Post) Act {
	return Act{Kind: ActDelete, Thread: post.Thread, Alias: Alias{General, 1_700_000_000}, Number: post.Number, Post: post.ID, Author: post.Author}
}

func placed() Placement {
	return authority.Place(Placement{Thread: thread, Alias: Alias{General, 1_700_000_000}, Group: 1, Ownership: 1, Started: ruledAt})
}

func TestARulingNeedsBothSignatures(t *testing.T) {
	genuine := rule(deletionOf(goldenPost(t)))
	opened, err := OpenRuling(network, genuine.Seal)
	require.NoError(t, err)
	assert.Equal(t, genuine, opened)

	_, err = OpenRuling(network, Authority{Network: network, Key: other, Warrant: authority.Warrant}.Rule(*genuine).Seal)
	require.ErrorIs(t, err, ErrDenied)
	for name, change := range map[string]func(*Act){
		"kind": func(a *Act) { a.Kind = ActDeleteThread }, "by": func(a *Act) { a.By = author.Author() }, "nonce": func(a *Act) { a.Nonce[0]++ },
		"thread": func(a *Act) { a.Thread[0]++ }, "board": func(a *Act) { a.Alias.Board = "b" }, "key": func(a *Act) { a.Alias.Key++ },
		"number": func(a *Act) { a.Number++ }, "post": func(a *Act) { a.Post[0]++ }, "author": func(a *Act) { a.Author[0]++ },
		"peer": func(a *Act) { a.Peer[0]++ }, "invite": func(a *Act) { a.Invite[0]++ }, "latest": func(a *Act) { a.Latest = ruledAt },
	} {
		changed := *genuine
		change(&changed.Act)
		_, err := OpenRuling(network, authority.Rule(changed).Seal)
		assert.ErrorIs(t, err, ErrDenied, name)
	}
	_, err = OpenRuling(network, rule(Act{Kind: "banish"}).Seal)
	assert.ErrorIs(t, err, ErrVersion)
}

func TestAnErasedPostKeepsItsPlaceAndSignature(t *testing.T) {
	post := goldenPost(t)
	erased := post.Erase(rule(deletionOf(post)))
	encoded := erased.Encode()
	assert.NotContains(t, string(encoded), post.Text)
	assert.NotContains(t, string(encoded), post.Name)
	received, err := DecodePost(network, post.Thread, encoded)
	require.NoError(t, err)
	assert.True(t, received.IsErased() && !received.IsOutline())
	assert.True(t, EmptyHead(post.Thread).Precedes(&received))
	assert.True(t, received.Claim().Holds())
	assert.NoError(t, received.CheckErasure(network))
}

func TestARulingDeletesOnlyWhatItNames(t *testing.T) {
	post, late := goldenPost(t), goldenPost(t)
	late.Number, late.Time = 2, ruledAt.Add(time.Millisecond)
	for _, c := range []struct {
		act                Act
		post, late, titles bool
	}{
		{deletionOf(post), true, false, false},
		{Act{Kind: ActDeleteThread, Thread: post.Thread}, true, true, true},
		{Act{Kind: ActDeleteThread, Thread: ThreadID{1}}, false, false, false},
		{Act{Kind: ActPurge, Author: post.Author}, true, false, true},
		{Act{Kind: ActPurge, Author: other.Author(), Thread: post.Thread}, false, false, false},
		{Act{Kind: ActBan, Author: post.Author}, false, false, false},
		{Act{Kind: ActClose, Thread: post.Thread}, false, false, false},
	} {
		ruling := rule(c.act)
		erased, erasedLate := post.Erase(ruling), late.Erase(ruling)
		got := []bool{erased.CheckErasure(network) == nil, erasedLate.CheckErasure(network) == nil, ruling.DeletesTitle(placed())}
		assert.Equal(t, []bool{c.post, c.late, c.titles}, got, c.act.Words())
	}
}

func TestATitleGoesOnlyByARuling(t *testing.T) {
	whole := placed()
	purged, changed := whole.Under(rule(Act{Kind: ActPurge, Author: thread.Author}))
	require.True(t, changed && !purged.Deleted)
	deleted, changed := purged.Under(rule(Act{Kind: ActDeleteThread, Thread: thread.ID()}))
	require.True(t, changed && deleted.Deleted)
	deleted.Group, deleted.Ownership = 2, 2
	for _, p := range []Placement{purged, authority.Place(deleted)} {
		assert.NotContains(t, string(p.Seal), thread.Title)
		opened, err := OpenPlacement(network, p.Seal)
		require.NoError(t, err)
		assert.Equal(t, p, opened)
		assert.Equal(t, thread.ID(), opened.ID())
	}
	assert.Equal(t, whole.Seal.Bare(), purged.Seal.Bare())

	for name, change := range map[string]func(*boardpb.Seal){
		"no title":         func(*boardpb.Seal) {},
		"another title":    func(s *boardpb.Seal) { s.Title, s.Nonce = "Tea", thread.Nonce[:] },
		"another's ruling": func(s *boardpb.Seal) { s.Erasure = rule(Act{Kind: ActDeleteThread, Thread: ThreadID{1}}).Seal },
	} {
		wrapper := bareWrapper(whole.Seal)
		change(wrapper)
		_, err := OpenPlacement(network, Encode(wrapper))
		assert.ErrorIs(t, err, ErrDenied, name)
	}
}

// Whatever opens says just what was signed.
func FuzzOpenRuling(f *testing.F) {
	genuine := rule(deletionOf(goldenPost(f)))
	f.Add([]byte(genuine.Seal))
	f.Add([]byte(placed().Seal))
	f.Fuzz(func(t *testing.T, seal []byte) {
		if stored, err := OpenRuling(Stored{}, seal); err == nil {
			_ = stored.Words()
			assert.Equal(t, stored.Digest(network), new(ActFrom(stored.Act.Proto())).Digest(network))
		}
		if opened, err := OpenRuling(network, seal); err == nil {
			opened.Seal = genuine.Seal
			assert.Equal(t, genuine, opened)
		}
	})
}

// A placement opens only with its own title, or with the one ruling that there is on it.
func FuzzOpenPlacement(f *testing.F) {
	ruling := rule(Act{Kind: ActDeleteThread, Thread: thread.ID()})
	deleted, _ := placed().Under(ruling)
	for _, seal := range []Seal{placed().Seal, deleted.Seal, deleted.Seal.Bare(), ruling.Seal} {
		f.Add([]byte(seal))
	}
	f.Fuzz(func(t *testing.T, seal []byte) {
		if opened, err := OpenPlacement(network, seal); err == nil {
			assert.True(t, opened.Thread == thread || (opened.Deleted && opened.Title == ""))
			assert.Equal(t, thread.ID(), opened.ID())
			assert.True(t, bytes.Equal(deleted.Seal.Bare(), opened.Seal.Bare()))
		}
	})
}

// The only post that passes for erased is the one that has been.
func FuzzErasedPost(f *testing.F) {
	post := goldenPost(f)
	erased := post.Erase(rule(deletionOf(post)))
	f.Add(erased.Encode())
	f.Add(post.Encode())
	f.Fuzz(func(t *testing.T, encoded []byte) {
		if got, err := DecodePost(network, post.Thread, encoded); err == nil && got.IsErased() && got.CheckErasure(network) == nil {
			assert.Equal(t, []any{post.ID, post.Number, post.Author, Content{}}, []any{got.ID, got.Number, got.Author, got.Content})
		}
	})
}
