package p2p

import (
	"crypto/ed25519"

	"github.com/libp2p/go-libp2p/core/crypto"
	"github.com/libp2p/go-libp2p/core/peer"

	"kairan/board"
)

func libp2pKey(key board.Key) crypto.PrivKey {
	seed := key.Seed()
	converted, _ := crypto.UnmarshalEd25519PrivateKey(ed25519.NewKeyFromSeed(seed[:])) // fails only for another length
	return converted
}

// libp2pID converts a peer's key to the ID that libp2p knows it by.
func libp2pID(id board.PeerID) peer.ID {
	// Neither step can fail for a key of the right length.
	key, _ := crypto.UnmarshalEd25519PublicKey(id[:])
	converted, _ := peer.IDFromPublicKey(key)
	return converted
}

// boardID is the inverse of libp2pID. It fails for other types of key.
func boardID(id peer.ID) (board.PeerID, error) {
	var converted board.PeerID
	err := converted.UnmarshalText([]byte(id.String()))
	return converted, err
}

// knownID is boardID for a peer that has shown a pass, or whose ID came from
// libp2pID.
func knownID(id peer.ID) board.PeerID {
	converted, _ := boardID(id)
	return converted
}
