package board

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"kairan/board/boardpb"
)

var (
	placement = Placement{Thread: thread, Alias: Alias{Board: General, Key: 1_700_000_000}, Group: 2}
	roster    = Roster{Group: 2, Epoch: 9, Rules: Rules{MaxPosts: 1000, Rate: 60}, Members: []Member{
		{Peer: PeerID{3}, Store: StoreID{30}},
		{Peer: PeerID{1}, Store: StoreID{10}},
		{Peer: PeerID{2}, Store: StoreID{20}, Joining: true},
	}}
	home = PeerID{7}
)

func identity() Identity {
	certificate := authority.Certify(Certificate{Author: author.Author(), Peer: home, Invite: InviteID{5}, Owner: true})
	return Identity{Network: network, Key: author, Certificate: certificate}
}

func TestSealedRecordsOpenUnchanged(t *testing.T) {
	certificate, placed, listed := identity().Certificate, authority.Place(placement), authority.SealRoster(roster)
	for _, opener := range []Opener{network, Stored{}} {
		openedCertificate, err := OpenCertificate(opener, certificate.Seal)
		require.NoError(t, err)
		assert.Equal(t, certificate, openedCertificate)

		openedPlacement, err := OpenPlacement(opener, placed.Seal)
		require.NoError(t, err)
		assert.Equal(t, placed, openedPlacement)

		openedRoster, err := OpenRoster(opener, listed.Seal)
		require.NoError(t, err)
		assert.Equal(t, listed, openedRoster)
	}
}

func TestSealOfOneKindDoesNotPassForAnother(t *testing.T) {
	// An empty record decodes as any kind, so only the signature can object.
	kinds := []proto.Message{&boardpb.Certificate{}, &boardpb.Placement{}, &boardpb.Roster{}}
	for _, sealed := range kinds {
		for _, opened := range kinds {
			if err := network.open(authority.seal(sealed), opened); sealed == opened {
				assert.NoError(t, err)
			} else {
				assert.ErrorIs(t, err, ErrDenied, "%T as %T", sealed, opened)
			}
		}
	}
	_, err := OpenCertificate(network, authority.SealRoster(roster).Seal)
	assert.ErrorIs(t, err, ErrDenied)
}

func TestOnlyAnAppointedManagerCanSeal(t *testing.T) {
	for name, impostor := range map[string]Authority{
		"no warrant":               {network, other, nil},
		"its own warrant":          {network, other, Appoint(other, other.Peer())},
		"another's warrant":        {network, other, authority.Warrant},
		"a manager's warrant":      {network, other, Appoint(manager, other.Peer())},
		"sealed for other network": {other.Network(), manager, authority.Warrant},
	} {
		_, err := OpenPlacement(network, impostor.Place(placement).Seal)
		assert.ErrorIs(t, err, ErrDenied, name)
	}
}

func TestDamagedSealDoesNotOpen(t *testing.T) {
	seal := authority.Place(placement).Seal
	for i := range seal {
		flipped := slices.Clone(seal)
		flipped[i] ^= 1
		_, err := OpenPlacement(network, flipped)
		assert.Error(t, err, "byte %d flipped", i)
		_, err = OpenPlacement(network, seal[:i])
		assert.Error(t, err, "cut to %d bytes", i)
	}
}

func TestRosterWithoutAMainDoesNotOpen(t *testing.T) {
	for _, members := range [][]Member{nil, {{Peer: PeerID{1}, Joining: true}}} {
		_, err := OpenRoster(network, authority.SealRoster(Roster{Members: members}).Seal)
		assert.ErrorContains(t, err, "has no main")
	}
}

func TestRosterKeepsTheRingsOrder(t *testing.T) {
	assert.Equal(t, PeerID{3}, roster.Main())
	assert.Equal(t, []PeerID{{3}, {1}}, roster.Full())
	assert.Equal(t, []PeerID{{2}}, roster.Joining())
	assert.Equal(t, 1, roster.Place(PeerID{1}))
	assert.Equal(t, -1, roster.Place(PeerID{9}))
	assert.Equal(t, PeerID{3}.Short()+" → "+PeerID{1}.Short()+" → "+PeerID{2}.Short()+" (joining)", roster.String())
}

func TestMemberIsAPeerAndItsStore(t *testing.T) {
	assert.True(t, roster.Holds(PeerID{1}, StoreID{10}))
	assert.False(t, roster.Holds(PeerID{1}, StoreID{30}))
	assert.False(t, roster.Holds(PeerID{9}, StoreID{10}))
}

func TestPassAdmitsTheKeyItWasMadeFor(t *testing.T) {
	for peer, resident := range map[PeerID]bool{home: true, other.Peer(): false} {
		caller, err := network.Admit(peer, identity().Pass(peer))
		require.NoError(t, err)
		assert.Equal(t, Caller{Peer: peer, Certificate: identity().Certificate}, caller)
		assert.True(t, caller.Admitted())
		assert.Equal(t, resident, caller.Resident())
	}
	assert.False(t, Caller{}.Admitted())
	assert.False(t, Caller{}.Resident())
}

func TestAdmitRefuses(t *testing.T) {
	certificate := identity().Certificate
	abroad := Authority{Network: other.Network(), Key: manager, Warrant: Appoint(other, manager.Peer())}
	for name, test := range map[string]struct {
		pass Pass
		kind Kind
	}{
		"no pass":                       {nil, ErrDenied},
		"garbage":                       {Pass{0xff}, ErrInvalid},
		"a pass for another key":        {identity().Pass(other.Peer()), ErrDenied},
		"a borrowed certificate":        {Identity{network, other, certificate}.Pass(home), ErrDenied},
		"a proof for another network":   {Identity{abroad.Network, author, certificate}.Pass(home), ErrDenied},
		"another network's certificate": {Identity{network, author, abroad.Certify(certificate)}.Pass(home), ErrDenied},
	} {
		caller, err := network.Admit(home, test.pass)
		assert.ErrorIs(t, err, test.kind, name)
		assert.False(t, caller.Admitted(), name)
	}
}
