package board

import (
	"encoding/base32"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"strings"
	"unicode"

	"kairan/board/boardpb"
)

// An InviteSecret is what its holder shows the manager to be let in.
type InviteSecret [16]byte

// An InviteID names an invite without giving away its secret.
type InviteID [16]byte

// String returns the start of the ID, which is enough to tell a network's invites apart.
func (i InviteID) String() string { return hex.EncodeToString(i[:6]) }

// ID hashes the secret.
func (s InviteSecret) ID() InviteID {
	digest := NewDigest("invite").Bytes(s[:]).Sum()
	return InviteID(digest[:len(InviteID{})])
}

// An InviteState says whether an invite still lets anyone in.
type InviteState string

// The states.
const (
	InviteOpen    InviteState = "open"
	InviteExpired InviteState = "expired"
	InviteUsedUp  InviteState = "used up"
	InviteRevoked InviteState = "revoked"
)

// An Invite is all that a newcomer needs: which network, where its manager is,
// and a secret.
type Invite struct {
	Network NetworkID
	Manager Contact
	Secret  InviteSecret
	// Others are further managers and running servers, best first, for when
	// Manager does not answer. Those past the limits are left out of the text.
	Others []Contact
}

// These keep an invite short enough to paste.
const (
	MaxInviteOthers   = 4
	MaxOtherAddresses = 2
)

const (
	invitePrefix   = "kairan1" // the digit is the format's version
	maxInviteBytes = 16 << 10
)

// inviteEncoding has only letters and digits, so a double click selects the
// whole invite and no shell or chat program gives any of it a meaning.
var inviteEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// String returns the invite as one word, with a checksum.
func (i Invite) String() string {
	record := &boardpb.Invite{Network: i.Network[:], Manager: i.Manager.Proto(), Secret: i.Secret[:]}
	for _, other := range i.fewOthers() {
		record.Others = append(record.Others, other.Proto())
	}
	return spellInvite(Encode(record))
}

// fewOthers applies the limits. It wastes no place on a repeat, or on a peer
// without an address.
func (i Invite) fewOthers() (few []Contact) {
	seen := map[PeerID]bool{i.Manager.Peer: true}
	for _, other := range i.Others {
		other.Addresses = dialable(other.Addresses)
		if len(few) < MaxInviteOthers && len(other.Addresses) > 0 && !seen[other.Peer] {
			seen[other.Peer] = true
			few = append(few, Contact{Peer: other.Peer, Addresses: fewAddresses(other.Addresses)})
		}
	}
	return few
}

// fewAddresses keeps the first, preferring those on different IP addresses or
// names to a second transport on the same one.
func fewAddresses(addresses []Address) []Address {
	var distinct, repeats []Address
	seen := map[string]bool{}
	for _, address := range addresses {
		machine, _, _ := strings.Cut(string(address), "/tcp/")
		machine, _, _ = strings.Cut(machine, "/udp/")
		if seen[machine] {
			repeats = append(repeats, address)
		} else {
			distinct = append(distinct, address)
		}
		seen[machine] = true
	}
	return append(distinct, repeats...)[:min(len(addresses), MaxOtherAddresses)]
}

func spellInvite(encoded []byte) string {
	checksum := binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(encoded))
	return invitePrefix + inviteEncoding.EncodeToString(append(checksum, encoded...))
}

// ParseInvite reads an invite. It forgives what mail and chat do to a long
// word: line breaks, quotation marks around it and a change of case.
func ParseInvite(text string) (Invite, error) {
	const hint = "copy the whole line that `kairan invite` printed; it starts with " + invitePrefix
	notAnInvite := Errorf(ErrInvalid, "that is not an invite").WithHint(hint)
	word := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Digit) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
	body, ok := strings.CutPrefix(word, invitePrefix)
	if !ok || len(word) > maxInviteBytes {
		return Invite{}, notAnInvite
	}
	decoded, err := inviteEncoding.DecodeString(body)
	if err != nil || len(decoded) < crc32.Size || spellInvite(decoded[crc32.Size:]) != word {
		return Invite{}, Errorf(ErrInvalid, "the invite is cut short or mistyped").WithHint(hint)
	}
	var record boardpb.Invite
	if Decode(decoded[crc32.Size:], &record) != nil || len(record.GetNetwork()) != len(NetworkID{}) {
		return Invite{}, notAnInvite
	}
	invite := Invite{
		Network: From[NetworkID](record.GetNetwork()),
		Manager: ContactFrom(record.GetManager()),
		Secret:  From[InviteSecret](record.GetSecret()),
	}
	for _, other := range record.GetOthers() {
		invite.Others = append(invite.Others, ContactFrom(other))
	}
	invite.Others = invite.fewOthers()
	return invite, nil
}
