package board

import (
	lru "github.com/hashicorp/golang-lru/v2"
	"google.golang.org/protobuf/proto"

	"kairan/board/boardpb"
)

// A Seal is a record with a manager's signature and the owner's warrant for
// that manager, so anyone who knows the network's ID can check it, whoever
// passed it on.
type Seal []byte

// maxSealBytes stops anyone from padding a genuine seal and having it stored.
const maxSealBytes = 4 << 10

// An Authority seals records for a network: it is a manager's key and warrant.
type Authority struct {
	Network NetworkID
	Key     Key
	Warrant Signature
}

// Appoint is the owner's act of making a peer a manager.
func Appoint(owner Key, manager PeerID) (warrant Signature) {
	return owner.Sign(warrantDigest(manager))
}

func warrantDigest(manager PeerID) Hash { return NewDigest("warrant").Hash(manager).Sum() }

// sealDigest includes the record's type, so one kind cannot pass for another.
func sealDigest(network NetworkID, kind proto.Message, record []byte) Hash {
	return NewDigest("seal").Hash(network).Bytes([]byte(proto.MessageName(kind))).Bytes(record).Sum()
}

func (a Authority) seal(record proto.Message) Seal {
	encoded, manager := Encode(record), a.Key.Peer()
	return Encode(&boardpb.Seal{
		Record:    encoded,
		Manager:   manager[:],
		Signature: a.Key.Sign(sealDigest(a.Network, record, encoded)),
		Warrant:   a.Warrant,
	})
}

// Sealer returns the manager that a seal names, without checking it.
func (s Seal) Sealer() PeerID { return From[PeerID](bareWrapper(s).GetManager()) }

// An Opener unseals records. A [NetworkID] is one that checks the signatures.
type Opener interface {
	open(seal Seal, record proto.Message) error
}

// Stored opens seals without checking their signatures. It is for records read
// back from this machine's disk, which were checked before they were saved.
type Stored struct{}

func (Stored) open(seal Seal, record proto.Message) error {
	_, err := unwrap(seal, record)
	return err
}

func (n NetworkID) open(seal Seal, record proto.Message) error {
	wrapper, err := unwrap(seal, record)
	if err != nil {
		return err
	}
	manager := From[PeerID](wrapper.GetManager())
	appointed := Claim{Signer: n, Digest: warrantDigest(manager), Signature: wrapper.GetWarrant()}
	signed := Claim{Signer: manager, Digest: sealDigest(n, record, wrapper.GetRecord()), Signature: wrapper.GetSignature()}
	if !holdsOnce(appointed) || !holdsOnce(signed) {
		return Errorf(ErrDenied, "the %s was not signed by a manager of this network", proto.MessageName(record).Name())
	}
	return nil
}

// provenClaims saves checking the same warrant with every seal, and the same
// certificate with every stream.
var provenClaims, _ = lru.New[Hash, struct{}](cachedKeys) // fails only for a size below 1

func holdsOnce(claim Claim) bool {
	key := NewDigest("claim").Hash(claim.Signer).Hash(claim.Digest).Bytes(claim.Signature).Sum()
	if _, proven := provenClaims.Get(key); proven {
		return true
	}
	holds := claim.Holds()
	if holds {
		provenClaims.Add(key, struct{}{})
	}
	return holds
}

func unwrap(seal Seal, record proto.Message) (*boardpb.Seal, error) {
	limit := maxSealBytes
	if _, isCharter := record.(*boardpb.Charter); isCharter {
		limit = MaxCharterBytes
	}
	if len(seal) > limit {
		return nil, Errorf(ErrInvalid, "a sealed %s is too long: the limit is %d bytes", proto.MessageName(record).Name(), limit)
	}
	var wrapper boardpb.Seal
	if err := Decode(seal, &wrapper); err != nil {
		return nil, err
	}
	return &wrapper, Decode(wrapper.GetRecord(), record)
}
