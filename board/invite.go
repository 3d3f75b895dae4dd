package board

import (
	"encoding/base32"
	"encoding/binary"
	"hash/crc32"
	"strings"
	"unicode"

	"kairan/board/boardpb"
)

// An InviteSecret is what its holder shows the manager to be let in.
type InviteSecret [16]byte

// An InviteID names an invite without giving away its secret.
type InviteID [16]byte

// ID hashes the secret.
func (s InviteSecret) ID() InviteID {
	digest := NewDigest("invite").Bytes(s[:]).Sum()
	return InviteID(digest[:len(InviteID{})])
}

// An Invite is all that a newcomer needs: which network, where its manager is,
// and a secret.
type Invite struct {
	Network NetworkID
	Manager Contact
	Secret  InviteSecret
}

const (
	invitePrefix   = "kairan1" // the digit is the format's version
	maxInviteBytes = 16 << 10
)

// inviteEncoding has only letters and digits, so a double click selects the
// whole invite and no shell or chat program gives any of it a meaning.
var inviteEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// String returns the invite as one word, with a checksum.
func (i Invite) String() string {
	encoded := Encode(&boardpb.Invite{Network: i.Network[:], Manager: i.Manager.Proto(), Secret: i.Secret[:]})
	return spellInvite(encoded)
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
	return Invite{
		Network: From[NetworkID](record.GetNetwork()),
		Manager: ContactFrom(record.GetManager()),
		Secret:  From[InviteSecret](record.GetSecret()),
	}, nil
}
