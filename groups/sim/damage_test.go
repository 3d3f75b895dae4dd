package sim

import (
	"bytes"
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/storage/kv"

	"kairan/groups/wire"
)

// garble changes the first byte that pick finds in a stored value, behind the
// back of any checksum.
func garble(t *testing.T, d *disk, pick func(key, value []byte) int) {
	var change kv.Batch
	require.NoError(t, d.Scan(nil, nil, func(key, value []byte) bool {
		if at := pick(key, value); at >= 0 {
			garbled := bytes.Clone(value)
			garbled[at] ^= 1
			change.Put(bytes.Clone(key), garbled)
		}
		return len(change) == 0
	}))
	require.NotEmpty(t, change)
	d.Write(change)
}

func TestTheScrubFindsWhatChecksumsMiss(t *testing.T) {
	const signatureToText = 30
	inPost := func(offset int) func(_, _ []byte) int {
		return func(key, value []byte) int {
			if at := bytes.Index(value, []byte("tea")); at >= 0 && key[5] == 'p' {
				return at + offset
			}
			return -1
		}
	}
	inTable := func(table byte) func(_, _ []byte) int {
		return func(key, value []byte) int {
			if len(key) > 5 && key[5] == table {
				return len(value) - 1
			}
			return -1
		}
	}
	damages := map[string]func(_, _ []byte) int{
		"text":      inPost(0),
		"signature": inPost(-signatureToText),
		"link":      inTable('p'),
		"journal":   inTable('b'),
	}
	for name, damage := range damages {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, 3)
			victim := s.ring[1]
			s.scrubEvery = 2 * time.Second
			victim.crash()
			garble(t, victim.disk, damage)
			victim.start()
			s.await("a new store", func() bool { return len(victim.lostDisks) > 0 })
			s.conclude()
			assert.True(t, s.noted("store is damaged"))
		})
	}
}

func TestAReadThatFindsDamageHasTheStoreRefetched(t *testing.T) {
	s := newScene(t, 3)
	s.ring[0].disk.rotten = true
	for range s.ring {
		require.NoError(t, s.act(s.owner, func(ctx context.Context) error { return s.owner.read(ctx, s.thread, plainly) }))
	}
	s.conclude()
	assert.Len(t, s.ring[0].lostDisks, 1)
}

func TestTheOnlyCopyIsKeptThoughDamaged(t *testing.T) {
	s := newScene(t, 0)
	s.manager.disk.rotten = true
	require.Error(t, s.act(s.owner, func(ctx context.Context) error { return s.owner.read(ctx, s.thread, plainly) }))
	s.pass(time.Minute)
	assert.True(t, s.noted("store is damaged"))
	assert.Empty(t, s.manager.lostDisks)

	s.manager.wipe()
	s.manager.start()
	s.pass(time.Minute)
	assert.False(t, s.manager.member.MayDiscardOldStores())
}

func TestAnOldStoreMayGoOnlyOnceItsGroupIsWholeWithoutIt(t *testing.T) {
	s := newScene(t, 3)
	for _, n := range s.ring {
		n.crash()
	}
	s.ring[0].wipe()
	s.ring[0].start()
	s.pass(time.Minute)
	assert.False(t, s.ring[0].member.MayDiscardOldStores())

	s.ring[1].start()
	s.await("leave to discard it", s.ring[0].member.MayDiscardOldStores)
	s.conclude()
}

func TestADamagedArchiveIsKeptWhileAnyGroupNeedsIt(t *testing.T) {
	s := newScene(t, 3)
	s.vanish()
	s.manager.member.Doubt(&wire.Request{Group: 1, Kind: &wire.Request_Read{Read: &wire.Read{Thread: s.thread.id[:]}}}, errRotten)
	s.pass(time.Minute)
	_, err := s.readAs(s.addPerson(false), plainly)
	require.NoError(t, err)

	for _, n := range s.ring {
		n.start()
	}
	s.await("a new store", func() bool { return len(s.manager.lostDisks) == 1 })
	s.conclude()
}
