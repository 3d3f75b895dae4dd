package storage

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"

	"kairan/storage/durable"
)

// generationFile describes the generation in use.
const generationFile = "GENERATION"

// A generation is a tree and how it began. Each has its own directory, since
// one cannot be renamed under an open Badger.
type generation struct {
	Number uint64
	From   bookmark // the first batch that was not copied to it
	Pack   segment  // 0 until the values have been copied too
	Live   int64    // the bytes of the keys and values that it began with
}

var firstGeneration = generation{Number: 1, From: bookmark{Batch: 1, Segment: 1}}

func (g generation) dir(store string) string {
	return filepath.Join(store, fmt.Sprint(treePrefix, g.Number))
}

func (g generation) save(store string) error {
	content := encodeFixed(g)
	return durable.WriteFile(filepath.Join(store, generationFile), byteOrder.AppendUint32(content, crc32.Checksum(content, castagnoli)))
}

func encodeFixed[T generation | bookmark](value T) []byte {
	encoded, _ := binary.Append(nil, byteOrder, value) // fails only for a type of no fixed size
	return encoded
}

func readGeneration(store string) (g generation, _ error) {
	path := filepath.Join(store, generationFile)
	content, err := readPart(path, 0, int64(binary.Size(g)+crc32.Size))
	if err != nil {
		return g, err
	}
	size, err := binary.Decode(content, byteOrder, &g)
	if err != nil || len(content) != size+crc32.Size || byteOrder.Uint32(content[size:]) != crc32.Checksum(content[:size], castagnoli) {
		return g, damaged(path, "it fails its checksum")
	}
	return g, nil
}

// removeOthers deletes what belongs to earlier generations, and to unfinished ones.
func (g generation) removeOthers(store string) error {
	otherTree := func(name string) bool {
		return strings.HasPrefix(name, treePrefix) && name != filepath.Base(g.dir(store))
	}
	otherValues := func(name string) bool {
		if number, isPack := numberOf(name, packSuffix); isPack {
			return number != g.Pack
		}
		number, isSegment := numberOf(name, segmentSuffix)
		return isSegment && number <= g.Pack
	}
	return errors.Join(removeFrom(store, otherTree), removeFrom(filepath.Join(store, logDir), otherValues))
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
