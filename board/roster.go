package board

import (
	"slices"
	"strings"

	"kairan/board/boardpb"
)

// A GroupID names a group of peers, from 1.
type GroupID uint32

// An Epoch is the version of a group's member list. Epochs come from one
// counter for the whole network, and only the manager raises it.
type Epoch uint64

// A StoreID is the random name that a store gets when it is made. The same
// peer with another store has lost what it held.
type StoreID [16]byte

// A Member is a peer and its store.
type Member struct {
	Peer  PeerID
	Store StoreID
	// Joining members stamp batches, but may lack older ones, so they neither
	// answer reads nor become main.
	Joining bool
}

// A Roster is a group's member list in one epoch.
type Roster struct {
	Group   GroupID
	Epoch   Epoch
	Members []Member // in ring order: the main, then the subs by priority
	Rules   Rules
	// A closed group went silent and was given up. Its members are those that it
	// had last, but only the manager's archive serves its threads.
	Closed bool
	Closes Epoch // the last in which it was open
	// A retired group has handed all its threads to others, and is no more.
	Retired bool
	// Family is the group whose load began the splits that made this one, or 0.
	Family GroupID
	Seal   Seal
}

// Main returns the peer of priority 1.
func (r Roster) Main() PeerID { return r.Members[0].Peer }

// Place returns a peer's index in the ring, or -1.
func (r Roster) Place(peer PeerID) int {
	return slices.IndexFunc(r.Members, func(m Member) bool { return m.Peer == peer })
}

// Holds reports whether that very member, store and all, is in the ring.
func (r Roster) Holds(peer PeerID, store StoreID) bool {
	place := r.Place(peer)
	return place >= 0 && r.Members[place].Store == store
}

// String draws the ring.
func (r Roster) String() string {
	if r.Closed {
		return "closed"
	}
	if r.Retired {
		return "retired"
	}
	names := make([]string, len(r.Members))
	for i, member := range r.Members {
		if names[i] = member.Peer.Short(); member.Joining {
			names[i] += " (joining)"
		}
	}
	return strings.Join(names, " → ")
}

// Full returns the members that hold every confirmed post, main first.
func (r Roster) Full() []PeerID { return r.peers(false) }

// Joining returns the members that are not yet full.
func (r Roster) Joining() []PeerID { return r.peers(true) }

// Peers returns all the members, the full ones first.
func (r Roster) Peers() []PeerID { return append(r.Full(), r.Joining()...) }

func (r Roster) peers(joining bool) []PeerID {
	peers := make([]PeerID, 0, len(r.Members))
	for _, member := range r.Members {
		if member.Joining == joining {
			peers = append(peers, member.Peer)
		}
	}
	return peers
}

// SealRoster seals a roster.
func (a Authority) SealRoster(r Roster) Roster {
	record := &boardpb.Roster{
		Group: uint32(r.Group), Epoch: uint64(r.Epoch), Rules: r.Rules.proto(),
		Closed: r.Closed, Closes: uint64(r.Closes), Retired: r.Retired, Family: uint32(r.Family),
	}
	for _, member := range r.Members {
		record.Members = append(record.Members, &boardpb.Member{Peer: member.Peer[:], Store: member.Store[:], Joining: member.Joining})
	}
	r.Seal = a.seal(record)
	return r
}

// OpenRoster reads a sealed roster, which always has a main.
func OpenRoster(opener Opener, seal Seal) (Roster, error) {
	var record boardpb.Roster
	if err := opener.open(seal, &record); err != nil {
		return Roster{}, err
	}
	roster := Roster{
		Group:   GroupID(record.GetGroup()),
		Epoch:   Epoch(record.GetEpoch()),
		Rules:   rulesFrom(record.GetRules()),
		Closed:  record.GetClosed(),
		Closes:  Epoch(record.GetCloses()),
		Retired: record.GetRetired(),
		Family:  GroupID(record.GetFamily()),
		Seal:    seal,
	}
	for _, member := range record.GetMembers() {
		roster.Members = append(roster.Members, Member{
			Peer:    From[PeerID](member.GetPeer()),
			Store:   From[StoreID](member.GetStore()),
			Joining: member.GetJoining(),
		})
	}
	if len(roster.Members) == 0 || roster.Members[0].Joining {
		return Roster{}, Errorf(ErrInvalid, "the roster of group %d has no main", roster.Group)
	}
	return roster, nil
}
