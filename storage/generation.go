package storage

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kairan/storage/durable"
)

// generationFile describes the generation in use: its origin, a use for each file, and a checksum.
const generationFile = "GENERATION"

// A generation is a tree and how it began. Each has its own directory, since
// one cannot be renamed under an open Badger.
type generation struct {
	origin
	live sizes // the files that it was copied with values in, and their keys' and values' bytes
}

type origin struct {
	Number   uint64
	From     bookmark // the first batch that was not copied
	LastPack segment
}

type use struct {
	File segment
	Live int64
}

var firstGeneration = generation{origin: origin{Number: 1, From: bookmark{Batch: 1, Segment: 1}}}

func (g generation) dir(store string) string {
	return filepath.Join(store, fmt.Sprint(treePrefix, g.Number))
}

func (g generation) needs(file segment) bool { return file >= g.From.Segment || g.live[file] > 0 }

func (g generation) save(store string) error {
	content := appendFixed(nil, g.origin)
	for _, file := range slices.Sorted(maps.Keys(g.live)) {
		content = appendFixed(content, use{file, g.live[file]})
	}
	return durable.WriteFile(filepath.Join(store, generationFile), byteOrder.AppendUint32(content, crc32.Checksum(content, castagnoli)))
}

func appendFixed[T origin | use | bookmark](encoded []byte, value T) []byte {
	encoded, _ = binary.Append(encoded, byteOrder, value) // fails only for a type of no fixed size
	return encoded
}

func readGeneration(store string) (g generation, _ error) {
	path := filepath.Join(store, generationFile)
	content, err := readPart(path, 0, math.MaxInt64)
	if err != nil {
		return g, err
	}
	usesAt, err := binary.Decode(content, byteOrder, &g.origin)
	sumAt := len(content) - crc32.Size
	if err != nil || sumAt < usesAt || byteOrder.Uint32(content[sumAt:]) != crc32.Checksum(content[:sumAt], castagnoli) {
		return g, damaged(path, "it fails its checksum")
	}
	uses := make([]use, (sumAt-usesAt)/binary.Size(use{}))
	_, err = binary.Decode(content[usesAt:], byteOrder, uses)
	g.live = sizes{}
	for _, u := range uses {
		g.live[u.File] = u.Live
	}
	return g, err
}

// removeOtherTrees deletes those of earlier generations, and of unfinished ones.
func (g generation) removeOtherTrees(store string) error {
	return removeFrom(store, func(name string) bool {
		return strings.HasPrefix(name, treePrefix) && name != filepath.Base(g.dir(store))
	})
}

func (g generation) removeOtherValues(store string) error {
	return removeFrom(filepath.Join(store, logDir), func(name string) bool {
		file, ok := segmentNamed(name)
		return ok && !g.needs(file)
	})
}

func removeFrom(dir string, unwanted func(name string) bool) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if unwanted(entry.Name()) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return errors.Join(err, durable.SyncDir(dir))
}
