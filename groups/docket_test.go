package groups

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups/wire"
)

var (
	docketOwner = board.KeyFromSeed(board.Seed{1})
	judge       = board.Authority{Network: docketOwner.Network(), Key: docketOwner, Warrant: board.Appoint(docketOwner, docketOwner.Peer())}
	offender    = board.AuthorID{2}
)

func rulingOn(kind board.ActKind, generation board.Generation, serial uint32) *board.Ruling {
	act := board.Act{Kind: kind, Author: offender}.SignedBy(judge.Network, docketOwner, board.Nonce{})
	return judge.Rule(board.Ruling{Act: act, Edition: board.Edition{Generation: generation, Lineage: board.Lineage(9 - generation), Serial: serial}})
}

func take(d *Docket, page *wire.Docket) {
	for _, seal := range page.GetRulings() {
		if r, _ := d.Next(judge.Network, seal); r != nil {
			d.Add(r)
		}
	}
}

func TestDocketsAgreeInWhateverOrderTheyLearn(t *testing.T) {
	var old, restored Docket
	for serial := range uint32(2*rulingsPerPage + 1) {
		require.True(t, old.Add(rulingOn(board.ActBan, 0, serial+1)))
	}
	require.False(t, restored.Add(rulingOn(board.ActUnban, 1, 2)), "a gap")
	require.True(t, restored.Add(rulingOn(board.ActUnban, 1, 1)))
	require.Error(t, old.CheckWriter(offender))
	for range 3 {
		require.True(t, restored.Lacks(old.Has()))
		take(&restored, old.Page(restored.Has()))
		take(&old, restored.Page(old.Has()))
	}
	assert.False(t, restored.Lacks(old.Has()) || old.Lacks(restored.Has()))
	assert.NoError(t, old.CheckWriter(offender))
	assert.NoError(t, restored.CheckWriter(offender))
}

// A page from a stranger can add only genuine rulings, without a gap.
func FuzzDocketPage(f *testing.F) {
	var source Docket
	source.Add(rulingOn(board.ActBan, 0, 1))
	source.Add(rulingOn(board.ActUnban, 0, 2))
	f.Add(board.Encode(source.Page(nil)))
	f.Add(board.Encode(&wire.Docket{Has: []*wire.Volume{{Lineage: 9, Count: 1<<32 - 1}}, Rulings: [][]byte{source.Rulings()[1].Seal}}))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		var (
			page wire.Docket
			d    Docket
		)
		if board.Decode(encoded, &page) != nil {
			return
		}
		assert.LessOrEqual(t, len(source.Page(page.GetHas()).GetRulings()), 2)
		take(&d, &page)
		for i, r := range d.Rulings() {
			assert.Equal(t, source.Rulings()[i].Act, r.Act)
		}
	})
}
