package board

import (
	"encoding/hex"
	"time"

	"kairan/board/boardpb"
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
}

// Check refuses content that breaks a limit.
func (c Content) Check() error {
	if err := CheckText(c.Text); err != nil {
		return err
	}
	return CheckName(c.Name)
}

// maxBodyBytes bounds encoded content, whatever fields it holds.
const maxBodyBytes = MaxTextBytes + 1<<10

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

	body []byte // the encoded content, exactly as its author hashed it
}

// NewPost signs content for a thread.
func NewPost(network NetworkID, thread ThreadID, author Key, content Content, nonce Nonce) (Post, error) {
	if err := content.Check(); err != nil {
		return Post{}, err
	}
	post := Post{Thread: thread, Author: author.Author(), Content: content}
	post.body = Encode(&boardpb.Content{Text: content.Text, Name: content.Name, Sage: content.Sage, Nonce: nonce[:]})
	post.ID = post.hashID(network)
	post.Signature = author.Sign(Hash(post.ID))
	return post, nil
}

func (p *Post) hashID(network NetworkID) PostID {
	return PostID(NewDigest("post").Hash(network).Hash(p.Thread).Hash(p.Author).Bytes(p.body).Sum())
}

// Claim is the author's claim to the post, for [Verify].
func (p *Post) Claim() Claim {
	return Claim{Signer: p.Author, Digest: Hash(p.ID), Signature: p.Signature}
}

// IsOutline reports whether the post came without its content.
func (p *Post) IsOutline() bool { return len(p.body) == 0 }

// Outline returns just enough of the post to check the links through it.
func (p *Post) Outline() Post {
	return Post{Thread: p.Thread, ID: p.ID, Author: p.Author, Number: p.Number, Time: p.Time, Link: p.Link}
}

// Encode returns the form in which the post is sent and stored.
func (p *Post) Encode() []byte {
	record := &boardpb.Post{Author: p.Author[:], Signature: p.Signature, Content: p.body}
	if p.IsOutline() {
		record.Id = p.ID[:]
	}
	if p.Number != 0 {
		record.Number, record.TimeMs, record.Link = uint32(p.Number), p.Time.UnixMilli(), p.Link[:]
	}
	return Encode(record)
}

// DecodePost reads a post of the given thread and hashes its ID afresh. The
// caller still has to check the signature and the link.
func DecodePost(network NetworkID, thread ThreadID, encoded []byte) (Post, error) {
	var record boardpb.Post
	if err := Decode(encoded, &record); err != nil {
		return Post{}, err
	}
	post := Post{
		Thread:    thread,
		ID:        From[PostID](record.GetId()),
		Author:    From[AuthorID](record.GetAuthor()),
		Signature: record.GetSignature(),
		Number:    Number(record.GetNumber()),
		Time:      time.UnixMilli(record.GetTimeMs()),
		Link:      From[Hash](record.GetLink()),
		body:      record.GetContent(),
	}
	if post.IsOutline() {
		return post, nil
	}
	if len(post.body) > maxBodyBytes {
		return Post{}, Errorf(ErrInvalid, "the post is too long: the limit is %d bytes", maxBodyBytes)
	}
	var content boardpb.Content
	if err := Decode(post.body, &content); err != nil {
		return Post{}, err
	}
	post.Content = Content{Text: content.GetText(), Name: content.GetName(), Sage: content.GetSage()}
	post.ID = post.hashID(network)
	return post, nil
}
