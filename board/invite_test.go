package board

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board/boardpb"
)

var invite = Invite{
	Network: network,
	Manager: Contact{Peer: manager.Peer(), Addresses: []Address{"/ip4/192.0.2.7/tcp/4001"}},
	Secret:  InviteSecret{3},
}

func TestInviteIsOneWord(t *testing.T) {
	assert.Regexp(t, `^kairan1[a-z2-7]+$`, invite.String())
}

func TestInviteSurvivesMailAndChat(t *testing.T) {
	word := invite.String()
	wrapped := func(with string) string { return regexp.MustCompile(`.{40}`).ReplaceAllString(word, "${0}"+with) }
	for name, text := range map[string]string{
		"untouched":         word,
		"padded":            " \t" + word + "\r\n",
		"a BOM":             "\uFEFF" + word,
		"quoted":            "“" + word + "”.",
		"Japanese brackets": "「" + word + "」",
		"code":              "`" + word + "`",
		"capitals":          strings.ToUpper(word),
		"wrapped":           wrapped("\r\n"),
		"quoted in a reply": "> " + wrapped("\n> "),
		"hyphenated":        wrapped("-\n"),
		"zero-width spaces": wrapped("\u200B"),
	} {
		parsed, err := ParseInvite(text)
		assert.NoError(t, err, name)
		assert.Equal(t, invite, parsed, name)
	}
}

func TestEverySlipInAnInviteIsCaught(t *testing.T) {
	word := invite.String()
	caught := func(mangled string) {
		if mangled != word {
			_, err := ParseInvite(mangled)
			assertRefused(t, err, "invite")
		}
	}
	for i := range word {
		before, letter, after := word[:i], word[i:i+1], word[i+1:]
		caught(before)
		caught(after)
		caught(before + after)
		caught(before + letter + letter + after)
		if after != "" {
			caught(before + after[:1] + letter + after[1:])
		}
		for _, typo := range "abcdefghijklmnopqrstuvwxyz0123456789あ" {
			caught(before + string(typo) + after)
		}
	}
	caught(word + "a")
	caught(word + word)
}

func TestParseInviteNamesTheCause(t *testing.T) {
	word, peer := invite.String(), manager.Peer()
	for _, test := range []struct{ text, says string }{
		{"", "not an invite"},
		{peer.String(), "not an invite"},
		{invitePrefix + strings.Repeat("a", maxInviteBytes), "not an invite"},
		{word[:len(word)/2], "cut short or mistyped"},
		// These have a good checksum.
		{"kairan1aaaaaaa", "not an invite"},
		{spellInvite([]byte{0xff}), "not an invite"},
		{spellInvite(Encode(&boardpb.Invite{Manager: invite.Manager.Proto(), Secret: invite.Secret[:]})), "not an invite"},
	} {
		_, err := ParseInvite(test.text)
		assertRefused(t, err, test.says)
	}
}

func TestInviteKeepsOnlySoManyAddresses(t *testing.T) {
	crowded := invite
	crowded.Manager.Addresses = slices.Repeat(invite.Manager.Addresses, MaxAddresses+1)
	parsed, err := ParseInvite(crowded.String())
	require.NoError(t, err)
	assert.Len(t, parsed.Manager.Addresses, MaxAddresses)
}

func TestInviteCarriesAFewOthers(t *testing.T) {
	addresses := []Address{"/ip4/192.0.2.8/tcp/14001", "/ip4/192.0.2.8/udp/14001/quic-v1", "/ip4/10.0.0.8/tcp/14001"}
	crowded := invite
	crowded.Others = []Contact{invite.Manager, {Peer: PeerID{99}}}
	var want []Contact
	for i := range byte(MaxInviteOthers + 1) {
		other := Contact{Peer: PeerID{i}, Addresses: addresses}
		crowded.Others = append(crowded.Others, other, other)
		want = append(want, Contact{Peer: other.Peer, Addresses: []Address{addresses[0], addresses[2]}})
	}
	assert.Less(t, len(crowded.String()), 800)

	unlimited := &boardpb.Invite{Network: network[:], Manager: invite.Manager.Proto()}
	for _, other := range crowded.Others {
		unlimited.Others = append(unlimited.Others, other.Proto())
	}
	for _, word := range []string{crowded.String(), spellInvite(Encode(unlimited))} {
		parsed, err := ParseInvite(word)
		require.NoError(t, err)
		assert.Equal(t, want[:MaxInviteOthers], parsed.Others)
	}
}

func TestContactTakesNewAddressesUpToTheLimit(t *testing.T) {
	contact := Contact{Addresses: []Address{"b"}}
	assert.Equal(t, []Address{"b", "a", "c"}, contact.With([]Address{"a", "b", "c", "a"}).Addresses)
	for i := range 2 * MaxAddresses {
		contact = contact.With([]Address{Address(fmt.Sprint(i))})
	}
	assert.Len(t, contact.Addresses, MaxAddresses)
}

func FuzzParseInvite(f *testing.F) {
	f.Add(invite.String())
	f.Add(Invite{Network: network, Others: []Contact{invite.Manager}}.String())
	f.Add("> KAIRAN1\naaaaaaa")
	f.Add(string(Encode(&boardpb.Invite{Network: network[:], Manager: invite.Manager.Proto(), Secret: invite.Secret[:]})))
	f.Fuzz(func(t *testing.T, input string) {
		// The second form gets past the checksum, which no fuzzer would guess.
		for _, text := range []string{input, spellInvite([]byte(input))} {
			parsed, err := ParseInvite(text)
			if err != nil {
				assertRefused(t, err, "invite")
				continue
			}
			again, err := ParseInvite(parsed.String())
			require.NoError(t, err)
			require.Equal(t, parsed, again)
		}
	})
}
