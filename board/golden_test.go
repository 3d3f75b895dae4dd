package board

import (
	"encoding/hex"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// What these tests pin is on people's disks and in their mail. If one fails,
// the change breaks existing networks: mend the code, not the value.

const (
	storedPost = "" +
		"080110fbd095ffbc311a203d4017c3e843895a92b70aa74d1b7ebc9c982ccf2ec4968cc0cd55f12af4660c2240b9c6aaa4194e03" +
		"8ad04c074730b8c66ce8cbfda0b0040dcef316fd7a6d98ecfd2b1263b6a0b6202b7e40fed11f3ec1755916ac626ec7f20d5f4947" +
		"c0852f0f052a320a1120e288a7efbcbfe288a72068656c6c6f0a1209e5908de784a1e38197180122100200000000000000000000" +
		"00000000003220b91339532108e75c89fffc216f49f43ffb3269a023271aa715cb11592c6434e5"
	storedPass = "" +
		"0a80020a580a203d4017c3e843895a92b70aa74d1b7ebc9c982ccf2ec4968cc0cd55f12af4660c12200700000000000000000000" +
		"0000000000000000000000000000000000000000001a100500000000000000000000000000000020011220dadbd184a2d526f1eb" +
		"dd5c06fdad9359b228759b4d7f79d66689fa254aad85461a4014e0c69888aca556a1ec7331cf69dc8a4297a8bde4f44067f8b927" +
		"d8889bfc829419d46e786f780037a3b1181ad3231d582567a166ebd789ab589fe781610a0722402a93c8b380f2e53ecdd5275ed2" +
		"bc421a113883eb0a118794d7ee10c013d6e15a609ed6c41b605ef41ffcdece1811ba096a8afeb8211359eb3d9ec2e24962790a12" +
		"40fde980a702b6ac250d7ea4eb6a86eb48e8cb5d8c4484a8fba8cf696ce1b03fdf375c45901a51bac44bd4e8158c2914fbbfa71a" +
		"f6245e6ddf21e8b2b1aeb2b30f"
	storedRoster = "" +
		"0aaf01080210091a340a20030000000000000000000000000000000000000000000000000000000000000012101e000000000000" +
		"0000000000000000001a340a20010000000000000000000000000000000000000000000000000000000000000012100a00000000" +
		"00000000000000000000001a360a2002000000000000000000000000000000000000000000000000000000000000001210140000" +
		"000000000000000000000000001801220508e807103c1220dadbd184a2d526f1ebdd5c06fdad9359b228759b4d7f79d66689fa25" +
		"4aad85461a40778944d485a98c2bb7390da15a1c39729789fa0f4009aae41bf60d8149b55e09cd228b8f8f7efee78eb272f2b35d" +
		"f2971ee75306a2c08214c323f615c91bb30d22402a93c8b380f2e53ecdd5275ed2bc421a113883eb0a118794d7ee10c013d6e15a" +
		"609ed6c41b605ef41ffcdece1811ba096a8afeb8211359eb3d9ec2e24962790a"
	mailedInvite = "" +
		"kairan17rssibikedlvvgabqkyqvn6vjp7nhslea45a5yls6pnkmizfv4bbu2hxa5iruer3biqnvw6rqsrnkjxr5povybx5vwjvtmrio" +
		"wnu273z2ztit6rfjkwykrqsc4xws4buf4ytsmrogaxdelrxf52gg4bpgqydami2cabqaaaaaaaaaaaaaaaaaaaaaaaa"
)

func goldenPost(t testing.TB) Post {
	post := newPost(t, greeting)
	EmptyHead(thread.ID()).Append(&post, time.UnixMilli(1_700_000_000_123))
	return post
}

func TestHashesNeverChange(t *testing.T) {
	post, inviteID := goldenPost(t), InviteSecret{3}.ID()
	assert.Equal(t, "9958c6104ec040550e36afeec6df98ebecbc1baedc754004aa7c35d152641dd5", thread.ID().String())
	assert.Equal(t, "00f32d66b8af16329b18bc3957871c78767d908038d487acaa12ef0c4eccf8e8", post.ID.String())
	assert.Equal(t, "b91339532108e75c89fffc216f49f43ffb3269a023271aa715cb11592c6434e5", post.Link.String())
	assert.Equal(t, "db8f21ec25fc371a2e3e3f8fc9b1959528b9767f8e04c26eb42041fc86a2151d", post.Head().Digest(network, thread.ID()).String())
	assert.Equal(t, "86dcf291feb3830803bbe72671e58059", hex.EncodeToString(inviteID[:]))
	assert.Equal(t, "97iH6VQeO", author.Author().String())
}

func TestStoredPostStaysReadable(t *testing.T) {
	post, err := DecodePost(network, thread.ID(), unhex(storedPost))
	require.NoError(t, err)
	assert.Equal(t, goldenPost(t), post)
}

func TestStoredPassStaysValid(t *testing.T) {
	caller, err := network.Admit(other.Peer(), unhex(storedPass))
	require.NoError(t, err)
	assert.Equal(t, identity().Certificate, caller.Certificate)
}

func TestStoredRosterStaysValid(t *testing.T) {
	opened, err := OpenRoster(network, unhex(storedRoster))
	require.NoError(t, err)
	assert.Equal(t, authority.SealRoster(roster), opened)
}

func TestMailedInviteStaysValid(t *testing.T) {
	parsed, err := ParseInvite(mailedInvite)
	require.NoError(t, err)
	assert.Equal(t, invite, parsed)
}
