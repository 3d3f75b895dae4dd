package board

import (
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"kairan/board/boardpb"
)

// FuzzSeals opens anything as each kind of sealed record. Only what a manager
// has signed may open, and whatever one signs must not crash its reader.
func FuzzSeals(f *testing.F) {
	certificate := authority.Certify(Certificate{Author: author.Author(), Peer: other.Peer(), JoinedMs: 1})
	genuine := map[string]bool{}
	for _, seal := range []Seal{
		certificate.Seal,
		authority.SealRoster(Roster{Group: 1, Epoch: 2, Members: []Member{{Peer: other.Peer()}, {Joining: true}}}).Seal,
		authority.SealCharter(Charter{Boards: []Board{{Name: General}}, Settings: DefaultSettings(), Transfers: []Transfer{{Source: 1}}}).Seal,
		authority.Place(Placement{Thread: thread, Alias: Alias{General, 1_000_000_000}}).Seal,
		FirstMandate(owner, 0, 1, manager.Peer()).Seal,
	} {
		var wrapper boardpb.Seal
		require.NoError(f, Decode(seal, &wrapper))
		genuine[string(wrapper.GetRecord())] = true
		f.Add([]byte(seal))
		f.Add(wrapper.GetRecord())
	}
	f.Add([]byte(Identity{network, author, certificate}.Pass(other.Peer())))
	f.Fuzz(func(t *testing.T, input []byte) {
		if opensAsAny(input) {
			var wrapper boardpb.Seal
			require.NoError(t, Decode(input, &wrapper))
			require.True(t, genuine[string(wrapper.GetRecord())], "a forgery opened")
		}
		if caller, err := network.Admit(other.Peer(), input); err == nil {
			require.Equal(t, author.Author(), caller.Certificate.Author)
		}
		for _, record := range []proto.Message{&boardpb.Certificate{}, &boardpb.Roster{}, &boardpb.Charter{}, &boardpb.Placement{}} {
			if Decode(input, record) == nil {
				opensAsAny(authority.seal(record))
			}
		}
	})
}

func opensAsAny(seal Seal) bool {
	_, notCertificate := OpenCertificate(network, seal)
	_, notPlacement := OpenPlacement(network, seal)
	_, notMandate := OpenMandate(network, seal)
	roster, notRoster := OpenRoster(network, seal)
	if notRoster == nil {
		_, _ = roster.Main(), roster.String()
	}
	charter, notCharter := OpenCharter(network, seal)
	for _, setting := range AllSettings() {
		setting.Value(charter.Settings)
	}
	return notCertificate == nil || notPlacement == nil || notMandate == nil || notRoster == nil || notCharter == nil
}

// FuzzTypedValues wants a setting or a peer's ID that is accepted to be shown in
// a form that means the same.
func FuzzTypedValues(f *testing.F) {
	for _, text := range []string{"3", "ring", "90m", "1h0m10s", "-1", other.Peer().String()} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, setting := range AllSettings() {
			changed, err := DefaultSettings().With(setting.Key, text)
			if err != nil {
				require.NotEmpty(t, Explain(err).Hint)
				continue
			}
			again, err := DefaultSettings().With(setting.Key, setting.Value(changed))
			require.NoError(t, err)
			require.Equal(t, changed, again)
			require.Equal(t, changed, SettingsFrom(changed.Proto()))
		}
		if peer := new(PeerID); peer.UnmarshalText([]byte(text)) == nil {
			require.Equal(t, text, peer.String())
		}
	})
}
