package board

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"strings"

	"github.com/mr-tron/base58"
	"github.com/oasisprotocol/curve25519-voi/primitives/ed25519"
)

// A Seed is the whole secret of a key.
type Seed [32]byte

// A Key is an Ed25519 private key: an owner's, a peer's or an author's.
type Key struct{ private ed25519.PrivateKey }

// NewKey makes a random key.
func NewKey() Key { return KeyFromSeed(Random[Seed]()) }

// KeyFromSeed rebuilds the key that a seed stands for.
func KeyFromSeed(seed Seed) Key { return Key{ed25519.NewKeyFromSeed(seed[:])} }

// Seed returns the secret to store.
func (k Key) Seed() Seed { return Seed(k.private.Seed()) }

// Sign signs a digest.
func (k Key) Sign(digest Hash) Signature { return ed25519.Sign(k.private, digest[:]) }

// Network names the network that k owns.
func (k Key) Network() NetworkID { return NetworkID(k.public()) }

// Peer names the peer that holds k.
func (k Key) Peer() PeerID { return PeerID(k.public()) }

// Author names the author who holds k.
func (k Key) Author() AuthorID { return AuthorID(k.public()) }

func (k Key) public() []byte { return k.private[ed25519.SeedSize:] }

// Random returns a value filled from the system's random source.
func Random[T ~[16]byte | ~[32]byte]() T {
	var value T
	random := make([]byte, len(value))
	rand.Read(random)
	return T(random)
}

// A NetworkID is the public key of a network's owner.
type NetworkID [32]byte

func (n NetworkID) String() string { return hex.EncodeToString(n[:]) }

// An AuthorID is an author's public key.
type AuthorID [32]byte

// String returns the short, lasting digest that is shown as a post's "ID:".
func (a AuthorID) String() string {
	digest := NewDigest("author").Hash(a).Sum()
	return shortIDEncoding.EncodeToString(digest[:])[:shortIDLength]
}

const shortIDLength = 9

// shortIDEncoding has no "-", so that an ID is never mistaken for a flag.
var shortIDEncoding = base64.NewEncoding("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._")

// A PeerID is a peer's public key.
type PeerID [32]byte

// peerIDPrefix wraps an Ed25519 key in the identity multihash that libp2p
// uses as its peer ID.
const peerIDPrefix = "\x00\x24\x08\x01\x12\x20"

// String returns the ID as libp2p writes it.
func (p PeerID) String() string { return base58.Encode(append([]byte(peerIDPrefix), p[:]...)) }

// ShortPeerLength is how many characters of an ID are enough to tell peers apart.
const ShortPeerLength = 8

// Short returns the end of the ID.
func (p PeerID) Short() string {
	full := p.String()
	return full[len(full)-ShortPeerLength:]
}

// Compare orders peers by key.
func (p PeerID) Compare(other PeerID) int { return bytes.Compare(p[:], other[:]) }

// MarshalText writes the ID as [PeerID.String] does.
func (p PeerID) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads a whole peer ID.
func (p *PeerID) UnmarshalText(text []byte) error {
	decoded, err := base58.Decode(string(text))
	key, isEd25519 := bytes.CutPrefix(decoded, []byte(peerIDPrefix))
	if err != nil || !isEd25519 || len(key) != len(p) {
		return Errorf(ErrInvalid, "%q is not a peer ID", text)
	}
	*p = PeerID(key)
	return nil
}

// ShortList names peers for people.
func ShortList(peers []PeerID) string {
	names := make([]string, len(peers))
	for i, peer := range peers {
		names[i] = peer.Short()
	}
	return strings.Join(names, ", ")
}
