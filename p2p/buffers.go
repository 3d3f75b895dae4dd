package p2p

import "sync"

// buffers hold bytes on their way out. Allocating them would be a tenth of the cost of serving a thread.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// borrowBuffer returns an empty one, to be put back.
func borrowBuffer() *[]byte {
	buffer, _ := buffers.Get().(*[]byte)
	*buffer = (*buffer)[:0]
	return buffer
}
