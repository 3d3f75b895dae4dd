package storage

import (
	"encoding/binary"
	"hash/crc32"
	"os"
	"slices"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
)

// Once a scan has met two values this close, it reads so far ahead.
const nearby, readAhead = 1 << 10, 32 << 10

// A location is what a tree has for a key: where its value is, and what its checksum.
type location struct {
	segment      segment
	offset, size int64
	sum          uint32
}

// longestLocation is nearly always enough room for one.
const longestLocation = 16

func locationOf(value []byte, in segment, offset int64) location {
	return location{in, offset, int64(len(value)), crc32.Checksum(value, castagnoli)}
}

func (l location) appendTo(encoded []byte) []byte {
	encoded = binary.AppendUvarint(binary.AppendUvarint(byteOrder.AppendUint32(encoded, l.sum), protowire.EncodeZigZag(int64(l.segment))), uint64(l.offset))
	return binary.AppendUvarint(encoded, uint64(l.size))
}

func decodeLocation(encoded []byte) (_ location, ok bool) {
	var numbers [3]uint64
	sum, length := protowire.ConsumeFixed32(encoded)
	for i := 0; i < len(numbers) && length > 0; i++ {
		encoded = encoded[length:]
		numbers[i], length = protowire.ConsumeVarint(encoded)
	}
	return location{segment(protowire.DecodeZigZag(numbers[0])), int64(numbers[1]), int64(numbers[2]), sum}, length == len(encoded) && length > 0 && numbers[2] <= MaxValue
}

// valueFiles are the files that a tree's locations are in, opened as they are needed.
type valueFiles struct {
	dir string

	mu    sync.Mutex
	files map[segment]*os.File
}

func (v *valueFiles) open(number segment) (file *os.File, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if file = v.files[number]; file != nil {
		return file, nil
	}
	if file, err = openNeeded(number.path(v.dir)); err == nil {
		v.files[number] = file
	}
	return file, err
}

func (v *valueFiles) close() {
	for _, file := range v.files {
		_ = file.Close() // it was only read
	}
}

// A valueReader serves one snapshot, all of whose values were written before it read any.
type valueReader struct {
	*valueFiles
	buffer *[]byte // what was read last
	file   *os.File
	in     segment
	from   int64
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func (v *valueFiles) newReader() *valueReader {
	buffer, _ := buffers.Get().(*[]byte)
	return &valueReader{valueFiles: v, buffer: buffer}
}

func (r *valueReader) release() { buffers.Put(r.buffer) }

// read returns a value, which is valid until the next call.
func (r *valueReader) read(at location) (value []byte, err error) {
	if at.segment != r.in {
		if r.file, err = r.open(at.segment); err != nil {
			return nil, err
		}
		r.in, r.from, *r.buffer = at.segment, -2*nearby, (*r.buffer)[:0]
	}
	if end := r.from + int64(len(*r.buffer)); at.offset < r.from || at.offset+at.size > end {
		size := at.size
		if at.offset >= r.from && at.offset <= end+nearby {
			size = max(size, readAhead)
		}
		*r.buffer = slices.Grow((*r.buffer)[:0], int(size))[:size]
		got, err := r.file.ReadAt(*r.buffer, at.offset)
		if r.from, *r.buffer = at.offset, (*r.buffer)[:got]; int64(got) < at.size {
			return nil, damaged(r.file.Name(), "it cannot be read at byte %d: %v", at.offset, err)
		}
	}
	value = (*r.buffer)[at.offset-r.from:][:at.size:at.size]
	if crc32.Checksum(value, castagnoli) != at.sum {
		return nil, damaged(r.file.Name(), "it fails its checksum after byte %d", at.offset)
	}
	return value, nil
}
