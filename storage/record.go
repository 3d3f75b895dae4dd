package storage

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"kairan/storage/kv"
)

// A batchNumber counts the batches written to a store, from 1.
type batchNumber uint64

// A record is one batch in the log: a header, then each change as its kind and
// its length-prefixed key and value. These are the offsets in the header.
const (
	numberAt    = 0
	lengthAt    = 8
	bodySumAt   = 12
	headerSumAt = 16
	headerSize  = 20
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	byteOrder  = binary.LittleEndian
)

// encodeRecord returns the record for a place in the log, in the memory of an
// earlier one if that is large enough.
func encodeRecord(record []byte, at bookmark, batch kv.Batch) []byte {
	record = append(record[:0], make([]byte, headerSize)...)
	for _, change := range batch {
		record = append(record, byte(change.Kind))
		record = protowire.AppendBytes(record, change.Key)
		record = protowire.AppendBytes(record, change.Value)
	}
	body := record[headerSize:]
	byteOrder.PutUint64(record[numberAt:], uint64(at.Batch))
	byteOrder.PutUint32(record[lengthAt:], uint32(len(body)))
	byteOrder.PutUint32(record[bodySumAt:], crc32.Checksum(body, castagnoli))
	byteOrder.PutUint32(record[headerSumAt:], headerSum(record, at.Offset))
	return record
}

// locate returns a logged batch with a location in place of each value, and the
// place of the next batch.
func locate(batch kv.Batch, at bookmark) (located kv.Batch, next bookmark) {
	located, end := slices.Clone(batch), at.Offset+headerSize
	locations := make([]byte, 0, longestLocation*len(batch))
	for i, change := range batch {
		end += int64(1 + protowire.SizeBytes(len(change.Key)) + protowire.SizeBytes(len(change.Value)))
		locations = locationOf(change.Value, at.Segment, end-int64(len(change.Value))).appendTo(locations[len(locations):])
		located[i].Value = locations
	}
	return located, bookmark{at.Batch + 1, at.Segment, end}
}

// headerSum covers the offset too, so that a copy of a record inside somebody's
// post does not pass for a record.
func headerSum(header []byte, offset int64) uint32 {
	return crc32.Update(uint32(offset), castagnoli, header[:headerSumAt])
}

// headerAt returns the number in the header at an offset, or 0 if there is none.
func headerAt(header []byte, offset int64) batchNumber {
	if len(header) < headerSize {
		return 0
	}
	number := byteOrder.Uint64(header[numberAt:])
	if number == 0 || byteOrder.Uint32(header[headerSumAt:]) != headerSum(header, offset) {
		return 0
	}
	return batchNumber(number)
}

// bodyOf returns the body of a record with a sound header, if all of it is there.
func bodyOf(record []byte) (body []byte, whole bool) {
	length, rest := byteOrder.Uint32(record[lengthAt:]), record[headerSize:]
	if uint64(length) > uint64(len(rest)) {
		return nil, false
	}
	body = rest[:length]
	return body, crc32.Checksum(body, castagnoli) == byteOrder.Uint32(record[bodySumAt:])
}

// parseRecords returns the batches in a part of a segment.
//
// A record is begun only once the one before it is synced. So a bad record with
// nothing after it is a torn write that nobody was told of, and is left out,
// while one that is followed by another has been damaged.
func parseRecords(records []byte, from bookmark) (batches []kv.Batch, err error) {
	next, end := from.Batch, int64(0)
	for ; headerAt(records[end:], from.Offset+end) == next; next++ {
		body, whole := bodyOf(records[end:])
		if !whole {
			break
		}
		batch, ok := decodeBatch(body)
		if !ok {
			return nil, fmt.Errorf("batch %d is malformed", next)
		}
		batches, end = append(batches, batch), end+headerSize+int64(len(body))
	}
	for offset := end; offset < int64(len(records)); offset++ {
		// The upper bound rules out a checksum that matches by chance.
		if later := headerAt(records[offset:], from.Offset+offset); next < later && later <= next+segmentSize {
			return nil, fmt.Errorf("batch %d, at byte %d, fails its checksum", next, from.Offset+end)
		}
	}
	return batches, nil
}

func decodeBatch(body []byte) (batch kv.Batch, ok bool) {
	for len(body) > 0 {
		kind := kv.Kind(body[0])
		key, keySize := protowire.ConsumeBytes(body[1:])
		if !knownKind(kind) || keySize < 0 {
			return nil, false
		}
		value, valueSize := protowire.ConsumeBytes(body[1+keySize:])
		if valueSize < 0 {
			return nil, false
		}
		batch, body = append(batch, kv.Change{Kind: kind, Key: key, Value: value}), body[1+keySize+valueSize:]
	}
	return batch, true
}
