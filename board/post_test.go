package board

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board/boardpb"
)

func TestPostKeepsItsContentExactly(t *testing.T) {
	for name, content := range map[string]Content{
		"ASCII art": {Text: "　 ∧＿∧\n  ( ´∀｀)\t\n\n"},
		"emoji":     {Text: "👩‍👩‍👧 e\u0301", Name: "🐈", Sage: true},
		"the most":  {Text: strings.Repeat("a", MaxTextBytes), Name: strings.Repeat("🐈", MaxNameLength), Sage: true},
	} {
		t.Run(name, func(t *testing.T) {
			sent := newPost(t, content)
			received, err := DecodePost(network, thread.ID(), sent.Encode())
			require.NoError(t, err)
			assert.Equal(t, content, received.Content)
			assert.Equal(t, sent.ID, received.ID)
			assert.Zero(t, received.Number)
			assert.True(t, received.Claim().Holds())
		})
	}
}

func TestNewPostChecksItsContent(t *testing.T) {
	for says, content := range map[string]Content{
		"the text is empty":           {},
		"the text is not valid UTF-8": {Text: "\xff"},
		"the name is not valid UTF-8": {Text: "hello", Name: "\xff"},
	} {
		_, err := NewPost(network, thread.ID(), author, content, Nonce{})
		assertRefused(t, err, says)
	}
}

func TestPostIDCoversEverything(t *testing.T) {
	id := func(network NetworkID, thread ThreadID, author Key, content Content, nonce Nonce) PostID {
		post, err := NewPost(network, thread, author, content, nonce)
		require.NoError(t, err)
		return post.ID
	}
	here, hello := thread.ID(), Content{Text: "hello"}
	original := id(network, here, author, hello, Nonce{})
	assert.Equal(t, original, id(network, here, author, hello, Nonce{}), "a retry")
	for part, changed := range map[string]PostID{
		"network": id(other.Network(), here, author, hello, Nonce{}),
		"thread":  id(network, ThreadID{1}, author, hello, Nonce{}),
		"author":  id(network, here, other, hello, Nonce{}),
		"text":    id(network, here, author, Content{Text: "hello!"}, Nonce{}),
		"name":    id(network, here, author, Content{Text: "hello", Name: "a"}, Nonce{}),
		"sage":    id(network, here, author, Content{Text: "hello", Sage: true}, Nonce{}),
		"nonce":   id(network, here, author, hello, Nonce{1}),
	} {
		assert.NotEqual(t, original, changed, part)
	}
}

func TestServerCannotAlterOrMoveAPost(t *testing.T) {
	post, someoneElse := newPost(t, greeting), other.Author()
	altered := func(alter func(*boardpb.Post)) []byte {
		var record boardpb.Post
		require.NoError(t, Decode(post.Encode(), &record))
		record.Id = post.ID[:] // a stated ID must count for nothing
		alter(&record)
		return Encode(&record)
	}
	for name, test := range map[string]struct {
		network NetworkID
		thread  ThreadID
		encoded []byte
	}{
		"another network": {other.Network(), thread.ID(), post.Encode()},
		"another thread":  {network, ThreadID{1}, post.Encode()},
		"another author":  {network, thread.ID(), altered(func(p *boardpb.Post) { p.Author = someoneElse[:] })},
		"other words":     {network, thread.ID(), altered(func(p *boardpb.Post) { p.Content = Encode(&boardpb.Content{Text: "bye"}) })},
	} {
		forged, err := DecodePost(test.network, test.thread, test.encoded)
		require.NoError(t, err, name)
		assert.False(t, forged.Claim().Holds(), name)
	}
}

func TestPostKeepsFieldsThatANewerAuthorAdded(t *testing.T) {
	post := newPost(t, greeting)
	post.body = append(post.body, "\x78\x01"...) // field 15
	post.ID = post.hashID(network)

	relayed, err := DecodePost(network, thread.ID(), post.Encode())
	require.NoError(t, err)
	assert.Equal(t, post.ID, relayed.ID)
	assert.Equal(t, post.Encode(), relayed.Encode())
}

func TestDecodePostRefuses(t *testing.T) {
	long := Encode(&boardpb.Content{Text: strings.Repeat("a", maxBodyBytes)})
	for name, encoded := range map[string][]byte{
		"garbage":          {0xff},
		"garbled content":  Encode(&boardpb.Post{Content: []byte{0xff}}),
		"text not UTF-8":   Encode(&boardpb.Post{Content: []byte("\x0a\x01\xff")}),
		"oversize content": Encode(&boardpb.Post{Content: long}),
	} {
		_, err := DecodePost(network, thread.ID(), encoded)
		assert.ErrorIs(t, err, ErrInvalid, name)
	}
}

func TestOutlineKeepsTheLinkAndNothingWritten(t *testing.T) {
	post := goldenPost(t)
	outline := post.Outline()
	received, err := DecodePost(network, thread.ID(), outline.Encode())
	require.NoError(t, err)
	assert.False(t, post.IsOutline())
	assert.True(t, received.IsOutline())
	assert.Zero(t, received.Content)
	assert.True(t, EmptyHead(thread.ID()).Precedes(&received))
}

func TestAppendChainsPosts(t *testing.T) {
	first, second := newPost(t, Content{Text: "1"}), newPost(t, Content{Text: "2"})
	empty := EmptyHead(thread.ID())
	one := empty.Append(&first, time.Unix(100, 999_999))
	two := one.Append(&second, time.Unix(200, 0))

	assert.Equal(t, Head{Count: 2, Link: second.Link}, two)
	assert.Equal(t, time.Unix(100, 0), first.Time, "only milliseconds are stored")
	assert.True(t, empty.Precedes(&first))
	assert.True(t, one.Precedes(&second))
	assert.False(t, empty.Precedes(&second), "a gap")
	assert.False(t, one.Precedes(&first), "a repeat")
	assert.False(t, EmptyHead(ThreadID{1}).Precedes(&first), "another thread")
	assert.False(t, Head{Count: 1, Link: Hash{1}}.Precedes(&second), "another history")
}

func TestLinkCoversEverything(t *testing.T) {
	for part, alter := range map[string]func(*Post){
		"ID":     func(p *Post) { p.ID[0]++ },
		"author": func(p *Post) { p.Author[0]++ },
		"number": func(p *Post) { p.Number++ },
		"time":   func(p *Post) { p.Time = p.Time.Add(time.Millisecond) },
	} {
		post := goldenPost(t)
		alter(&post)
		before := Head{Count: post.Number - 1, Link: Hash(thread.ID())}
		assert.False(t, before.Precedes(&post), part)
	}
}

func FuzzDecodePost(f *testing.F) {
	unordered, ordered := newPost(f, greeting), goldenPost(f)
	outline := ordered.Outline()
	f.Add(unordered.Encode())
	f.Add(ordered.Encode())
	f.Add(outline.Encode())
	f.Fuzz(func(t *testing.T, encoded []byte) {
		post, err := DecodePost(network, thread.ID(), encoded)
		if err != nil {
			require.ErrorIs(t, err, ErrInvalid)
			return
		}
		stored, err := DecodePost(network, thread.ID(), post.Encode())
		require.NoError(t, err)
		require.Equal(t, post.ID, stored.ID)
		require.Equal(t, post.Encode(), stored.Encode())
		if !post.IsOutline() && post.Claim().Holds() {
			require.Equal(t, greeting, post.Content, "nothing else was ever signed")
		}
	})
}

// FuzzDecodePostAgreesWithTheSchema holds our own decoder against the generated one.
func FuzzDecodePostAgreesWithTheSchema(f *testing.F) {
	ordered := goldenPost(f)
	outline := ordered.Outline()
	f.Add(ordered.Encode())
	f.Add(outline.Encode())
	f.Add(Encode(&boardpb.Post{TimeMs: -1, Content: Encode(&boardpb.Content{Text: "a", Name: "b", Sage: true})}))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		var (
			record  boardpb.Post
			content boardpb.Content
		)
		if Decode(encoded, &record) != nil || Decode(record.GetContent(), &content) != nil || len(encoded) > maxBodyBytes {
			return
		}
		post, err := DecodePost(network, thread.ID(), encoded)
		require.NoError(t, err)
		require.Equal(t, Content{Text: content.GetText(), Name: content.GetName(), Sage: content.GetSage()}, post.Content)
		require.Equal(t, Head{Count: Number(record.GetNumber()), Link: From[Hash](record.GetLink())}, post.Head())
		require.Equal(t, record.GetTimeMs(), post.Time.UnixMilli())
		require.Equal(t, From[AuthorID](record.GetAuthor()), post.Author)
		require.Equal(t, string(record.GetSignature()), string(post.Signature))
		if post.IsOutline() {
			require.Equal(t, From[PostID](record.GetId()), post.ID)
		}
	})
}
