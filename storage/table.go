package storage

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"runtime"
	"slices"
	"sort"

	"github.com/dgraph-io/badger/v4/fb"
	"github.com/dgraph-io/badger/v4/pb"
	"github.com/dgraph-io/badger/v4/y"
	"google.golang.org/protobuf/proto"
)

// A span is the keys from first to last, which is a prefix of the highest. The
// zero span is all keys.
type span struct {
	first, last []byte
	single      bool // it is only the key first
}

func (s span) endsBefore(key []byte) bool {
	return bytes.Compare(s.last, key) < 0 && (s.single || !bytes.HasPrefix(key, s.last))
}

// A tableFile checks one of Badger's tables. Badger takes a bad block for the
// end of its table and checks an index only once, so it cannot be asked.
//
// A table is its blocks and then its index. Each is followed by its checksum
// and that checksum's length; the index has its own length before those.
type tableFile struct {
	id      uint64
	level   int
	file    *os.File
	first   []byte // the lowest key
	last    []byte // the highest key, where it is known
	indexAt int64
	index   *fb.TableIndex // a sound copy
}

const lengthSize = 4

// openTable checks all of a table.
func openTable(path string) (*tableFile, error) {
	return openTableWith(path, func(t *tableFile) error { return t.checkBlocks(span{}) })
}

// peekAtTable checks only what Badger reads to open a table.
func peekAtTable(path string) (*tableFile, error) {
	return openTableWith(path, func(t *tableFile) error { return t.checkBlock(t.index.OffsetsLength() - 1) })
}

func openTableWith(path string, check func(*tableFile) error) (*tableFile, error) {
	file, err := openNeeded(path)
	if err != nil {
		return nil, err
	}
	t := &tableFile{file: file}
	if err = t.loadIndex(); err == nil {
		err = check(t)
	}
	if err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

func (t *tableFile) close() { _ = t.file.Close() } // it was only read

func (t *tableFile) loadIndex() error {
	const longestFooter = 32
	info, err := t.file.Stat()
	if err != nil {
		return err
	}
	var indexSize int64
	var sum uint32
	if err := t.expect(info.Size()-longestFooter, longestFooter, func(footer []byte) (ok bool) {
		if footer, sum, ok = cutChecksum(footer); !ok || len(footer) < lengthSize {
			return false
		}
		end := len(footer) - lengthSize
		indexSize = int64(binary.BigEndian.Uint32(footer[end:]))
		t.indexAt = info.Size() - longestFooter + int64(end) - indexSize
		return indexSize > 0 && t.indexAt > 0
	}); err != nil {
		return err
	}
	return t.expect(t.indexAt, int(indexSize), func(index []byte) bool {
		if crc32.Checksum(index, castagnoli) != sum {
			return false
		}
		t.index = fb.GetRootAsTableIndex(bytes.Clone(index), 0)
		t.first, _, _ = t.block(0)
		return true
	})
}

func cutChecksum(part []byte) (rest []byte, sum uint32, ok bool) {
	end := len(part) - lengthSize
	start := int64(end) - int64(binary.BigEndian.Uint32(part[end:]))
	var checksum pb.Checksum
	if start < 0 || proto.Unmarshal(part[start:end], &checksum) != nil {
		return nil, 0, false
	}
	sum = uint32(checksum.GetSum())
	return part[:start], sum, checksum.GetAlgo() == pb.Checksum_CRC32C && uint64(sum) == checksum.GetSum()
}

// expect reads a part of the file, which must be sound.
func (t *tableFile) expect(offset int64, size int, sound func([]byte) bool) error {
	buffer, _ := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = slices.Grow((*buffer)[:0], size)[:size]
	if _, err := t.file.ReadAt(*buffer, offset); err != nil {
		return damaged(t.file.Name(), "it cannot be read: %v", err)
	}
	if !sound(*buffer) {
		return damaged(t.file.Name(), "it fails its checksum after byte %d", offset)
	}
	return nil
}

// block returns a block's first key and its place in the file.
func (t *tableFile) block(number int) (first []byte, offset int64, size int) {
	var block fb.BlockOffset
	t.index.Offsets(&block, number)
	return y.ParseKey(block.KeyBytes()), int64(block.Offset()), int(block.Len())
}

func (t *tableFile) mayHold(keys span) bool {
	return bytes.Compare(t.last, keys.first) >= 0 && !keys.endsBefore(t.first) &&
		(!keys.single || y.Filter(t.index.BloomFilterBytes()).MayContain(y.Hash(keys.first)))
}

func (t *tableFile) checkIndex() error {
	sound := t.index.Table().Bytes
	return t.expect(t.indexAt, len(sound), func(index []byte) bool { return bytes.Equal(index, sound) })
}

// checkBlocks checks each block that a read of a span passes through.
func (t *tableFile) checkBlocks(keys span) error {
	count := t.index.OffsetsLength()
	inside := sort.Search(count, func(number int) bool {
		first, _, _ := t.block(number)
		return bytes.Compare(first, keys.first) >= 0
	})
	for number := max(inside-1, 0); number < count; number++ {
		if first, _, _ := t.block(number); keys.endsBefore(first) {
			break
		}
		if err := t.checkBlock(number); err != nil {
			return err
		}
	}
	return nil
}

func (t *tableFile) checkBlock(number int) error {
	_, offset, size := t.block(number)
	return t.expect(offset, size, func(block []byte) bool {
		body, sum, ok := cutChecksum(block)
		return ok && sum == crc32.Checksum(body, castagnoli)
	})
}

func (t *tableFile) checkWhole() error { return cmp.Or(t.checkIndex(), t.checkBlocks(span{})) }

// syncTable makes a new table durable. Badger wrote it through mapped memory,
// which Windows does not promise to flush with the file, so there it is first
// written over itself.
func syncTable(path string) error {
	if runtime.GOOS != "windows" {
		return syncFile(path)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Sync(), file.Close())
}
