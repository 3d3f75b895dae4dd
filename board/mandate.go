package board

import (
	"cmp"
	"slices"

	"kairan/board/boardpb"
)

// MaxManagers bounds a network's managers. Each more slows every decision.
const MaxManagers = 7

// Majority returns how many of so many managers it takes to decide anything.
func Majority(managers int) int { return managers/2 + 1 }

// A Generation counts how often a network's manager has been restored from a backup.
type Generation uint32

// MaxGeneration leaves room for the transactions' IDs, which start with it.
const MaxGeneration Generation = 255

// epochsPerGeneration is a power of ten, so that an epoch shows its generation.
const epochsPerGeneration = 1_000_000_000

// Dawn is below every epoch of the generation, and above all of those before.
func (g Generation) Dawn() Epoch { return Epoch(g) * epochsPerGeneration }

// Generation returns the one that gave out the epoch.
func (e Epoch) Generation() Generation { return Generation(e / epochsPerGeneration) }

// A Lineage is drawn at random for each generation. It tells apart two restores
// that knew nothing of each other.
type Lineage uint64

// An Edition places a mandate among all of its network's.
type Edition struct {
	Generation Generation
	Lineage    Lineage
	Serial     uint32 // within the lineage
}

// Supersedes reports whether e is the newer.
func (e Edition) Supersedes(other Edition) bool {
	return e.Generation > other.Generation || (e.Lineage == other.Lineage && e.Serial > other.Serial)
}

// Compare orders editions, even those of rival restores.
func (e Edition) Compare(other Edition) int {
	return cmp.Or(cmp.Compare(e.Generation, other.Generation), cmp.Compare(e.Lineage, other.Lineage), cmp.Compare(e.Serial, other.Serial))
}

// Proto returns the edition's protobuf form.
func (e Edition) Proto() *boardpb.Edition {
	return &boardpb.Edition{Generation: uint32(e.Generation), Lineage: uint64(e.Lineage), Serial: e.Serial}
}

// EditionFrom is the inverse of [Edition.Proto].
func EditionFrom(record *boardpb.Edition) Edition {
	return Edition{Generation: Generation(record.GetGeneration()), Lineage: Lineage(record.GetLineage()), Serial: record.GetSerial()}
}

// A Mandate is the owner's word on who the managers are. It is all that the
// owner's key ever signs, so that key is needed only to change them.
type Mandate struct {
	Edition
	Founder  PeerID // the first manager of the lineage
	Managers []PeerID
	Seal     Seal

	warrants []Signature
}

// CheckOwner refuses a key that cannot sign the network's mandates.
func CheckOwner(network NetworkID, key Key) error {
	if key.Network() != network {
		return Errorf(ErrDenied, "that is not this network's owner key").WithHint("it is the file owner.key that `kairan peer --new` made")
	}
	return nil
}

// FirstMandate begins a lineage, with one manager.
func FirstMandate(owner Key, generation Generation, lineage Lineage, founder PeerID) Mandate {
	return Mandate{Edition: Edition{Generation: generation, Lineage: lineage}, Founder: founder}.Next(owner, []PeerID{founder})
}

// Next returns the mandate that follows this one.
func (m Mandate) Next(owner Key, managers []PeerID) Mandate {
	m.Serial, m.Managers, m.warrants = m.Serial+1, managers, nil
	record := &boardpb.Mandate{Edition: m.Proto(), Founder: m.Founder[:]}
	for _, manager := range managers {
		warrant := Appoint(owner, manager)
		m.warrants, record.Managers = append(m.warrants, warrant), append(record.Managers, &boardpb.Appointment{Peer: manager[:], Warrant: warrant})
	}
	encoded := Encode(record)
	m.Seal = Encode(&boardpb.Seal{Record: encoded, Signature: owner.Sign(sealDigest(owner.Network(), record, encoded))})
	return m
}

// OpenMandate reads a mandate, and checks that it is the owner's.
func OpenMandate(network NetworkID, seal Seal) (Mandate, error) {
	var record boardpb.Mandate
	wrapper, err := unwrap(seal, &record)
	if err != nil {
		return Mandate{}, err
	}
	signed := Claim{Signer: network, Digest: sealDigest(network, &record, wrapper.GetRecord()), Signature: wrapper.GetSignature()}
	if len(record.GetManagers()) == 0 || !holdsOnce(signed) {
		return Mandate{}, Errorf(ErrDenied, "the list of managers was not signed by this network's owner")
	}
	m := Mandate{Edition: EditionFrom(record.GetEdition()), Founder: From[PeerID](record.GetFounder()), Seal: seal}
	for _, manager := range record.GetManagers() {
		m.Managers, m.warrants = append(m.Managers, From[PeerID](manager.GetPeer())), append(m.warrants, manager.GetWarrant())
	}
	return m, nil
}

// Has reports whether a peer is one of the managers.
func (m Mandate) Has(peer PeerID) bool { return slices.Contains(m.Managers, peer) }

// HasOnly reports whether a peer is the sole manager.
func (m Mandate) HasOnly(peer PeerID) bool { return len(m.Managers) == 1 && m.Has(peer) }

// Authority returns what a manager seals with, if the mandate names it.
func (m Mandate) Authority(network NetworkID, key Key) (_ Authority, named bool) {
	at := slices.Index(m.Managers, key.Peer())
	if at < 0 {
		return Authority{}, false
	}
	return Authority{Network: network, Key: key, Warrant: m.warrants[at]}, true
}
