package board

import (
	"encoding/hex"
	"time"
	"unicode/utf8"
	"unsafe"

	"kairan/board/boardpb"
	"kairan/board/trip"
)

// A PostID is the hash of a post's network, thread, author and content.
type PostID Hash

func (p PostID) String() string { return hex.EncodeToString(p[:]) }

// A Number is a post's place in its thread, from 1, or a count of posts.
type Number uint32

// A Nonce makes two posts or threads with the same words differ. A retry
// keeps its nonce, and so its ID.
type Nonce [16]byte

// Content is what an author wrote.
type Content struct {
	Text string
	Name string
	Sage bool // do not bump the thread

	Trip     trip.Code // empty for none
	TripDeed Seal      // if the tripcode is the author's own

	Logged *Logged // nil unless the post was imported
}

// Check refuses content that breaks a limit.
func (c Content) Check() error {
	if c.Logged != nil {
		return c.checkLogged()
	}
	if err := CheckText(c.Text); err != nil {
		return err
	}
	return CheckName(c.Name)
}

// maxPostBytes bounds an encoded post, and maxBodyBytes a typed one's content,
// whatever fields they hold.
const (
	maxBodyBytes = MaxTextBytes + 1<<10
	maxPostBytes = maxLoggedBodyBytes + 1<<10
)

// A Post is signed content and, once a main has ordered it, its place.
type Post struct {
	Thread    ThreadID
	ID        PostID
	Author    AuthorID
	Signature Signature
	Content

	Number Number
	Time   time.Time
	Link   Hash

	Erasure Seal // the ruling that stands in for the content, once that is deleted

	body []byte // the encoded content, exactly as its author hashed it
}

// NewPost signs content for a thread.
func NewPost(network NetworkID, thread ThreadID, author Key, content Content, nonce Nonce) (Post, error) {
	if err := content.Check(); err != nil {
		return Post{}, err
	}
	post := Post{Thread: thread, Author: author.Author(), Content: content}
	post.body = Encode(&boardpb.Content{
		Text: content.Text, Name: content.Name, Sage: content.Sage, Nonce: nonce[:],
		Trip: string(content.Trip), TripDeed: content.TripDeed, Logged: content.Logged.proto(),
	})
	post.ID = post.hashID(network)
	post.Signature = author.Sign(Hash(post.ID))
	return post, nil
}

func (p *Post) hashID(network NetworkID) PostID {
	return PostID(NewDigest("post").Hash(network).Hash(p.Thread).Hash(p.Author).Bytes(p.body).Sum()).marked(p.Logged != nil)
}

// Claim is the author's claim to the post, for [Verify].
func (p *Post) Claim() Claim {
	return Claim{Signer: p.Author, Digest: Hash(p.ID), Signature: p.Signature}
}

// IsOutline reports whether the post came without its content, and with no ruling instead.
func (p *Post) IsOutline() bool { return len(p.body) == 0 && !p.IsErased() }

// IsErased reports whether the post claims to be deleted, which is for [Post.CheckErasure] to prove.
func (p *Post) IsErased() bool { return len(p.Erasure) > 0 }

// Outline returns just enough of the post to check the links through it.
func (p *Post) Outline() Post {
	return Post{Thread: p.Thread, ID: p.ID, Author: p.Author, Number: p.Number, Time: p.Time, Link: p.Link}
}

// Encode returns the form in which the post is sent and stored.
func (p *Post) Encode() []byte {
	record := &boardpb.Post{Author: p.Author[:], Signature: p.Signature, Content: p.body}
	if len(p.body) == 0 {
		record.Id, record.Erasure = p.ID[:], p.Erasure
	}
	if p.Number != 0 {
		record.Number, record.TimeMs, record.Link = uint32(p.Number), p.Time.UnixMilli(), p.Link[:]
	}
	return Encode(record)
}

// DecodePost reads a post of the given thread and hashes its ID afresh. The
// caller still has to check the signature and the link. The post, its text
// included, shares the bytes of encoded, which must never change while it is used.
//
// It walks the fields of boardpb.Post and boardpb.Content itself, since the
// copies that the generated decoder makes would be most of the cost of a read.
func DecodePost(network NetworkID, thread ThreadID, encoded []byte) (Post, error) {
	var record, content fields
	if len(encoded) > maxPostBytes || !record.read(encoded) {
		return Post{}, Errorf(ErrInvalid, "the post is malformed or too long")
	}
	post := Post{
		Thread:    thread,
		Number:    Number(record.numbers[1]),
		Time:      time.UnixMilli(int64(record.numbers[2])),
		Author:    From[AuthorID](record.bytes[3]),
		Signature: record.bytes[4],
		body:      record.bytes[5],
		Link:      From[Hash](record.bytes[6]),
		ID:        From[PostID](record.bytes[7]),
	}
	if len(post.body) == 0 {
		post.Erasure = record.bytes[8]
		return post, nil
	}
	if !content.read(post.body) || !utf8.Valid(content.bytes[1]) || !utf8.Valid(content.bytes[2]) {
		return Post{}, Errorf(ErrInvalid, "malformed Content")
	}
	text := content.bytes[1]
	post.Content = Content{Text: unsafe.String(unsafe.SliceData(text), len(text)), Name: string(content.bytes[2]), Sage: content.numbers[3] != 0}
	limit := maxBodyBytes
	if logged := content.bytes[7]; logged != nil {
		if post.Logged, limit = decodeLogged(logged), maxLoggedBodyBytes; post.Logged == nil {
			return Post{}, Errorf(ErrInvalid, "malformed Logged")
		}
	}
	if len(post.body) > limit {
		return Post{}, Errorf(ErrInvalid, "the post is too long: the limit is %d bytes", limit)
	}
	post.Trip, post.TripDeed = trip.Code(content.bytes[5]), content.bytes[6]
	if err := post.checkTrip(network); err != nil {
		return Post{}, err
	}
	post.ID = post.hashID(network)
	return post, nil
}

// TextIn returns the text of an encoded post, without copying or checking anything.
func TextIn(encoded []byte) []byte {
	var record, content fields
	if !record.read(encoded) || !content.read(record.bytes[5]) {
		return nil
	}
	return content.bytes[1]
}
