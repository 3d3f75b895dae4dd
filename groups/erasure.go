package groups

import "kairan/storage/kv"

// ErasureDueKey is in a store from the write that replaces deleted text until the
// driver sets about wiping the old bytes from the files.
var ErasureDueKey = []byte{'E'}

// CallForErasure adds that key to a write.
func CallForErasure(write *kv.Batch) { write.Put(ErasureDueKey, []byte{1}) }
