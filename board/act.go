package board

import (
	"fmt"
	"time"

	"kairan/board/boardpb"
)

// An ActKind says what an act of moderation does.
type ActKind string

// The kinds of act.
const (
	ActDelete       ActKind = "delete"
	ActDeleteThread ActKind = "delete-thread"
	ActClose        ActKind = "close"
	ActPin          ActKind = "pin"
	ActUnpin        ActKind = "unpin"
	ActBan          ActKind = "ban"
	ActPurge        ActKind = "purge" // a ban that also deletes all that the author has written
	ActUnban        ActKind = "unban"
	ActAppoint      ActKind = "appoint"
	ActDismiss      ActKind = "dismiss"
	ActRevoke       ActKind = "revoke"
	ActRemove       ActKind = "remove"
)

// A Subject is the sort of thing that an act is about.
type Subject int

// The subjects.
const (
	OnPost Subject = iota + 1
	OnThread
	OnAuthor
	OnMember // an author with their peer
	OnInvite
)

// Subject returns what acts of the kind are about, or 0 if it is unknown.
func (k ActKind) Subject() Subject {
	switch k {
	case ActDelete:
		return OnPost
	case ActDeleteThread, ActClose, ActPin, ActUnpin:
		return OnThread
	case ActBan, ActPurge, ActUnban, ActAppoint, ActDismiss:
		return OnAuthor
	case ActRemove:
		return OnMember
	case ActRevoke:
		return OnInvite
	default:
		return 0
	}
}

// Erases reports whether acts of the kind delete text.
func (k ActKind) Erases() bool { return k == ActDelete || k.ErasesTitles() }

// ErasesTitles reports whether that may be a title.
func (k ActKind) ErasesTitles() bool { return k == ActDeleteThread || k == ActPurge }

// An Act is one step of moderation, signed by whoever takes it. It holds no
// free text, since it is kept for good.
type Act struct {
	Kind      ActKind
	By        AuthorID
	Nonce     Nonce
	Signature Signature

	// What it is about. Its kind's [Subject] says which of these are set.
	Thread ThreadID
	Alias  Alias
	Number Number
	Post   PostID
	Author AuthorID // also of the post
	Peer   PeerID
	Invite InviteID
	Latest time.Time // for a purge: the time of the newest post that any group has shown
}

// SignedBy returns the act as that author's.
func (a Act) SignedBy(network NetworkID, author Key, nonce Nonce) Act {
	a.By, a.Nonce = author.Author(), nonce
	a.Signature = author.Sign(a.Digest(network))
	return a
}

// Digest is what the act's signature is of. It also tells acts apart.
func (a *Act) Digest(network NetworkID) Hash {
	return NewDigest("act").Hash(network).Bytes([]byte(a.Kind)).Hash(a.By).Bytes(a.Nonce[:]).
		Hash(a.Thread).Bytes([]byte(a.Alias.Board)).Number(uint64(a.Alias.Key)).Number(uint64(a.Number)).Hash(a.Post).
		Hash(a.Author).Hash(a.Peer).Bytes(a.Invite[:]).Number(uint64(millisOf(a.Latest))).Sum()
}

// Check refuses an act that is of an unknown kind, or is not its signer's.
func (a *Act) Check(network NetworkID) error {
	switch {
	case a.Kind.Subject() == 0:
		return Errorf(ErrVersion, "%.40q is a kind of act that this release does not know", a.Kind).WithHint("upgrade Kairan")
	case a.Alias.Board != "" && a.Alias.Board.Check() != nil:
		return a.Alias.Board.Check()
	case !holdsOnce(Claim{Signer: a.By, Digest: a.Digest(network), Signature: a.Signature}):
		return Errorf(ErrDenied, "the act was not signed by ID:%s, whom it names", a.By)
	default:
		return nil
	}
}

// Words says what the act does, to follow its signer's name in a sentence.
func (a *Act) Words() string {
	switch a.Kind {
	case ActDelete:
		return fmt.Sprintf("deleted >>%d of %s", a.Number, a.Alias)
	case ActDeleteThread:
		return fmt.Sprintf("deleted the thread %s", a.Alias)
	case ActClose:
		return fmt.Sprintf("closed %s", a.Alias)
	case ActPin:
		return fmt.Sprintf("pinned %s", a.Alias)
	case ActUnpin:
		return fmt.Sprintf("unpinned %s", a.Alias)
	case ActBan:
		return fmt.Sprintf("banned ID:%s", a.Author)
	case ActPurge:
		return fmt.Sprintf("banned ID:%s and deleted their posts", a.Author)
	case ActUnban:
		return fmt.Sprintf("lifted the ban on ID:%s", a.Author)
	case ActAppoint:
		return fmt.Sprintf("made ID:%s a moderator", a.Author)
	case ActDismiss:
		return fmt.Sprintf("dismissed the moderator ID:%s", a.Author)
	case ActRevoke:
		return fmt.Sprintf("revoked the invite %s", a.Invite)
	default:
		return fmt.Sprintf("removed ID:%s from the network", a.Author)
	}
}

// Proto returns the act's protobuf form.
func (a *Act) Proto() *boardpb.Act {
	return &boardpb.Act{
		Kind: string(a.Kind), By: a.By[:], Nonce: a.Nonce[:], Signature: a.Signature,
		Thread: unlessZero(a.Thread), Board: string(a.Alias.Board), Key: int64(a.Alias.Key), Number: uint32(a.Number), Post: unlessZero(a.Post),
		Author: unlessZero(a.Author), Peer: unlessZero(a.Peer), Invite: unlessZero(a.Invite), LatestMs: millisOf(a.Latest),
	}
}

// ActFrom is the inverse of [Act.Proto].
func ActFrom(record *boardpb.Act) Act {
	return Act{
		Kind: ActKind(record.GetKind()), By: From[AuthorID](record.GetBy()), Nonce: From[Nonce](record.GetNonce()), Signature: record.GetSignature(),
		Thread: From[ThreadID](record.GetThread()), Alias: Alias{Board: Name(record.GetBoard()), Key: ThreadKey(record.GetKey())},
		Number: Number(record.GetNumber()), Post: From[PostID](record.GetPost()), Author: From[AuthorID](record.GetAuthor()),
		Peer: From[PeerID](record.GetPeer()), Invite: From[InviteID](record.GetInvite()), Latest: timeOf(record.GetLatestMs()),
	}
}
