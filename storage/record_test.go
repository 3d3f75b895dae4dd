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

// segmentOf encodes batches from number 1, and says where the last one starts.
func segmentOf(batches []kv.Batch) (segment []byte, last int) {
	for i, batch := range batches {
		last = len(segment)
		segment = append(segment, encodeRecord(nil, last, batchNumber(i+1), batch)...)
	}
	return segment, last
}

func TestSegmentRoundTrip(t *testing.T) {
	segment, _ := segmentOf(sampleBatches)
	batches, end, err := parseSegment(slices.Concat(segment, make([]byte, 100)), 1)
	require.NoError(t, err)
	assert.Equal(t, sampleBatches, batches)
	assert.Len(t, segment, end)
}

func TestEveryTearOfTheLastRecordIsCut(t *testing.T) {
	segment, last := segmentOf(sampleBatches)
	for at := last; at < len(segment); at++ {
		for name, torn := range map[string][]byte{
			"short":      segment[:at],
			"end lost":   slices.Concat(segment[:at], zeroed(segment[at:])),
			"start lost": slices.Concat(segment[:last], zeroed(segment[last:at+1]), segment[at+1:]),
		} {
			batches, end, err := parseSegment(torn, 1)
			require.NoError(t, err, "%s at %d", name, at)
			assert.Equal(t, sampleBatches[:2], batches, "%s at %d", name, at)
			assert.Equal(t, last, end)
		}
	}
}

func TestEveryFlipBeforeTheLastRecordIsDamage(t *testing.T) {
	segment, last := segmentOf(sampleBatches)
	for at := range last {
		_, _, err := parseSegment(flip(at)(bytes.Clone(segment)), 1)
		assert.Error(t, err, "byte %d", at)
	}
}

func TestRecordsInsideATornValueAreNotDamage(t *testing.T) {
	quoted, _ := segmentOf(sampleBatches)
	segment, _ := segmentOf([]kv.Batch{put("post", string(quoted))})
	batches, _, err := parseSegment(flip(0)(segment), 1)
	require.NoError(t, err)
	assert.Empty(t, batches)
}

func TestUnknownKindIsNeverSkipped(t *testing.T) {
	segment, _ := segmentOf([]kv.Batch{{{Kind: kv.DeletePrefix + 1}}})
	_, _, err := parseSegment(segment, 1)
	assert.ErrorContains(t, err, "malformed")
}

func FuzzParseSegment(f *testing.F) {
	segment, last := segmentOf(sampleBatches)
	f.Add(segment)
	f.Add(segment[last+headerSize:])
	f.Fuzz(func(t *testing.T, input []byte) {
		if batches, end, err := parseSegment(input, 1); err == nil {
			again, _, err := parseSegment(input[:end], 1)
			require.NoError(t, err)
			require.Equal(t, batches, again, "cutting the tail changed the batches")
		}
		// Random bytes rarely pass a checksum, so they are tried as a body too.
		if batch, ok := decodeBatch(input); ok {
			encoded, _ := segmentOf([]kv.Batch{batch})
			batches, _, err := parseSegment(encoded, 1)
			require.NoError(t, err)
			require.Equal(t, []kv.Batch{batch}, batches)
		}
	})
}
