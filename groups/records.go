package groups

import (
	"cmp"

	"kairan/storage/kv"
)

// Each loads the records under a prefix, up to the first that fails.
func Each(disk kv.Reader, prefix []byte, load func(value []byte) error) (failure error) {
	err := disk.Scan(prefix, nil, func(_, value []byte) bool {
		failure = load(value)
		return failure == nil
	})
	return cmp.Or(err, failure)
}
