package board

import "kairan/board/boardpb"

// A Certificate is a manager's word that an author and a peer belong to the
// network.
type Certificate struct {
	Author   AuthorID
	Peer     PeerID
	Invite   InviteID // the invite used; zero for the owner
	Owner    bool
	JoinedMs int64 // in Unix time; zero for the owner
	Seal     Seal
}

// Certify seals a certificate.
func (a Authority) Certify(c Certificate) Certificate {
	c.Seal = a.seal(&boardpb.Certificate{Author: c.Author[:], Peer: c.Peer[:], Invite: c.Invite[:], Owner: c.Owner, JoinedMs: c.JoinedMs})
	return c
}

// OpenCertificate reads a sealed certificate.
func OpenCertificate(opener Opener, seal Seal) (Certificate, error) {
	var record boardpb.Certificate
	if err := opener.open(seal, &record); err != nil {
		return Certificate{}, err
	}
	return Certificate{
		Author:   From[AuthorID](record.GetAuthor()),
		Peer:     From[PeerID](record.GetPeer()),
		Invite:   From[InviteID](record.GetInvite()),
		Owner:    record.GetOwner(),
		JoinedMs: record.GetJoinedMs(),
		Seal:     seal,
	}, nil
}

// An Identity is all that an author needs to act in a network.
type Identity struct {
	Network     NetworkID
	Key         Key
	Certificate Certificate
}

// Delegate signs that a peer key speaks for an author in a network.
func Delegate(network NetworkID, author Key, peer PeerID) Signature {
	return author.Sign(delegationDigest(network, peer))
}

// Delegated reports whether proof came from [Delegate] with that author's key.
func Delegated(network NetworkID, author AuthorID, peer PeerID, proof Signature) bool {
	return Claim{Signer: author, Digest: delegationDigest(network, peer), Signature: proof}.Holds()
}

func delegationDigest(network NetworkID, peer PeerID) Hash {
	return NewDigest("delegation").Hash(network).Hash(peer).Sum()
}

// A Pass lets one peer key into the network on an author's behalf. It is of no
// use to any other key, so it may be shown to anyone.
type Pass []byte

// Pass makes the pass for a peer key: the home's own, or a throwaway one.
func (i Identity) Pass(peer PeerID) Pass {
	return Encode(&boardpb.Pass{Certificate: i.Certificate.Seal, Proof: Delegate(i.Network, i.Key, peer)})
}

// A Caller is the other end of a connection.
type Caller struct {
	Peer        PeerID      // the key that the connection proved
	Certificate Certificate // zero for a stranger, who may only ask to join
}

// Admitted reports whether the caller showed a valid pass.
func (c Caller) Admitted() bool { return c.Certificate.Seal != nil }

// Resident reports whether the caller uses its certified peer key, rather than
// the throwaway key of a single command.
func (c Caller) Resident() bool { return c.Admitted() && c.Peer == c.Certificate.Peer }

// Admit checks the pass that a connected peer has shown.
func (n NetworkID) Admit(peer PeerID, pass Pass) (Caller, error) {
	var record boardpb.Pass
	if err := Decode(pass, &record); err != nil {
		return Caller{}, err
	}
	certificate, err := OpenCertificate(n, record.GetCertificate())
	if err != nil {
		return Caller{}, err
	}
	if !Delegated(n, certificate.Author, peer, record.GetProof()) {
		return Caller{}, Errorf(ErrDenied, "the pass was made for another peer")
	}
	return Caller{Peer: peer, Certificate: certificate}, nil
}
