package storage

import (
	"maps"
	"slices"

	"github.com/dgraph-io/badger/v4"

	"kairan/storage/kv"
)

// gravePrefix starts the key of a grave. The rest is the deleted prefix.
var gravePrefix = slices.Concat(ownPrefix, []byte("grave"))

// A grave stands for a DeletePrefix. It hides the older keys under its prefix,
// which the next generation will be without. Badger's DropPrefix would stop all
// writes meanwhile, and take the keys from under readers.
//
// Readers share graves, so only a clone is added to.
type graves struct {
	versions map[string]uint64 // by prefix
	lengths  []int             // of the prefixes
}

func (g graves) clone() graves {
	clone := graves{map[string]uint64{}, slices.Clone(g.lengths)}
	maps.Copy(clone.versions, g.versions)
	return clone
}

func (g *graves) add(prefix []byte, version uint64) {
	if g.versions[string(prefix)] = version; !slices.Contains(g.lengths, len(prefix)) {
		g.lengths = append(g.lengths, len(prefix))
	}
}

func (g graves) hide(item *badger.Item) bool {
	return slices.ContainsFunc(g.lengths, func(length int) bool {
		return length <= len(item.Key()) && item.Version() < g.versions[string(item.Key()[:length])]
	})
}

func (t *tree) loadGraves() error {
	t.graves = t.graves.clone()
	return t.items(t.version, gravePrefix, nil, func(item *badger.Item) (bool, error) {
		t.graves.add(item.Key()[len(gravePrefix):], item.Version())
		return true, nil
	})
}

// bury digs a grave in a transaction that follows all that it is to hide.
func (t *tree) bury(prefix []byte) error {
	if err := t.commit(); err != nil {
		return err
	}
	t.graves.add(prefix, t.version+1)
	return t.change(kv.Change{Kind: kv.Put, Key: slices.Concat(gravePrefix, prefix)})
}

func deletesPrefix(batch kv.Batch) bool {
	return slices.ContainsFunc(batch, func(c kv.Change) bool { return c.Kind == kv.DeletePrefix })
}
