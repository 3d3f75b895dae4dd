package storage

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/storage/kv"
)

var sampleBatches = []kv.Batch{
	put("first", "こんにちは"),
	{{Kind: kv.Delete, Key: []byte("gone"), Value: []byte{}}, {Kind: kv.DeletePrefix, Key: []byte{}, Value: []byte{}}},
	put("last", "value"),
}

var start = firstGeneration.From

// segmentOf encodes batches from number 1, and says where the last one starts.
func segmentOf(batches []kv.Batch) (segment []byte, last int) {
	for i, batch := range batches {
		last = len(segment)
		segment = append(segment, encodeRecord(nil, bookmark{Batch: batchNumber(i + 1), Offset: int64(last)}, batch)...)
	}
	return segment, last
}

func TestSegmentRoundTrip(t *testing.T) {
	segment, _ := segmentOf(sampleBatches)
	batches, err := parseRecords(slices.Concat(segment, make([]byte, 100)), start)
	require.NoError(t, err)
	assert.Equal(t, sampleBatches, batches)

	at := start
	for _, batch := range sampleBatches {
		var located kv.Batch
		located, at = locate(batch, at)
		for i, change := range located {
			found, ok := decodeLocation(change.Value)
			require.True(t, ok)
			assert.Equal(t, batch[i].Value, segment[found.offset:][:found.size])
		}
	}
	assert.Len(t, segment, int(at.Offset))
}

func TestEveryTearOfTheLastRecordIsCut(t *testing.T) {
	segment, last := segmentOf(sampleBatches)
	for at := last; at < len(segment); at++ {
		for name, torn := range map[string][]byte{
			"short":      segment[:at],
			"end lost":   slices.Concat(segment[:at], zeroed(segment[at:])),
			"start lost": slices.Concat(segment[:last], zeroed(segment[last:at+1]), segment[at+1:]),
		} {
			batches, err := parseRecords(torn, start)
			require.NoError(t, err, "%s at %d", name, at)
			assert.Equal(t, sampleBatches[:2], batches, "%s at %d", name, at)
		}
	}
}

func TestEveryFlipBeforeTheLastRecordIsDamage(t *testing.T) {
	segment, last := segmentOf(sampleBatches)
	for at := range last {
		_, err := parseRecords(flip(at)(bytes.Clone(segment)), start)
		assert.Error(t, err, "byte %d", at)
	}
}

func TestRecordsInsideATornValueAreNotDamage(t *testing.T) {
	quoted, _ := segmentOf(sampleBatches)
	segment, _ := segmentOf([]kv.Batch{put("post", string(quoted))})
	batches, err := parseRecords(flip(0)(segment), start)
	require.NoError(t, err)
	assert.Empty(t, batches)
}

func TestUnknownKindIsNeverSkipped(t *testing.T) {
	segment, _ := segmentOf([]kv.Batch{{{Kind: kv.DeletePrefix + 1}}})
	_, err := parseRecords(segment, start)
	assert.ErrorContains(t, err, "malformed")
}

func FuzzParseRecords(f *testing.F) {
	segment, last := segmentOf(sampleBatches)
	f.Add(segment)
	f.Add(segment[last+headerSize:])
	f.Fuzz(func(t *testing.T, input []byte) {
		_, _ = parseRecords(input, start) // it must only not panic
		if at, ok := decodeLocation(input); ok {
			again, _ := decodeLocation(at.appendTo(nil))
			require.Equal(t, at, again)
		}
		// Random bytes rarely pass a checksum, so they are tried as a body too.
		if batch, ok := decodeBatch(input); ok {
			encoded, _ := segmentOf([]kv.Batch{batch})
			batches, err := parseRecords(encoded, start)
			require.NoError(t, err)
			require.Equal(t, []kv.Batch{batch}, batches)
		}
	})
}
