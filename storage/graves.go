package storage

import (
	"bytes"
	"slices"

	"github.com/dgraph-io/badger/v4"

	"kairan/storage/kv"
)

// sweepSize is how many keys one sweep looks at, while writes wait.
const sweepSize = 5000

// gravePrefix starts the key of a grave. The rest is the deleted prefix.
var gravePrefix = slices.Concat(ownPrefix, []byte("grave"))

// A grave stands for a DeletePrefix. It hides the older keys under its prefix
// at once, and lasts until they have all been swept away. Badger's DropPrefix
// would stop all writes meanwhile, and take the keys from under readers.
type grave struct {
	prefix  []byte
	version uint64
}

// graves are in the order of sweeping. Readers share them, so they never change.
type graves []grave

func (g graves) hide(item *badger.Item) bool {
	return slices.ContainsFunc(g, func(g grave) bool {
		return item.Version() < g.version && bytes.HasPrefix(item.Key(), g.prefix)
	})
}

func (t *tree) loadGraves() error {
	return t.items(t.version, gravePrefix, nil, func(item *badger.Item) (bool, error) {
		t.graves = append(t.graves, grave{prefix: item.KeyCopy(nil)[len(gravePrefix):], version: item.Version()})
		return true, nil
	})
}

// bury digs a grave in a transaction that follows all that it is to hide.
func (t *tree) bury(prefix []byte) error {
	if err := t.commit(); err != nil {
		return err
	}
	others := slices.DeleteFunc(slices.Clone(t.graves), func(g grave) bool { return bytes.Equal(g.prefix, prefix) })
	if len(others) < len(t.graves) {
		t.swept = nil
	}
	t.graves = slices.Concat(others, graves{{prefix: bytes.Clone(prefix), version: t.version + 1}})
	return t.change(kv.Change{Kind: kv.Put, Key: slices.Concat(gravePrefix, prefix)})
}

// sweep deletes some of what the first grave hides, and last the grave itself.
// It is not logged: whatever a crash undoes of it is hidden again.
// It reports when it has ended a large deletion and no other is waiting.
func (t *tree) sweep() (ended bool, err error) {
	var deletions kv.Batch
	first, large, seen := t.graves[0], t.swept != nil, 0
	if err := t.items(t.version, first.prefix, t.swept, func(item *badger.Item) (bool, error) {
		if !bytes.HasPrefix(item.Key(), ownPrefix) && t.graves.hide(item) {
			deletions.Delete(item.KeyCopy(nil))
		}
		t.swept, seen = item.KeyCopy(nil), seen+1
		return seen < sweepSize, nil
	}); err != nil {
		return false, err
	}
	if seen < sweepSize {
		deletions.Delete(slices.Concat(gravePrefix, first.prefix))
		t.graves, t.swept = t.graves[1:], nil
		t.reclaimable = t.reclaimable || large
	}
	if ended = t.reclaimable && len(t.graves) == 0; ended {
		t.reclaimable = false
	}
	return ended, t.write(deletions)
}
