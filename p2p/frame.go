package p2p

import (
	"encoding/binary"
	"errors"
	"io"
)

// A frame travels as its kind, ID and length (1, 8 and 4 bytes, big-endian),
// then its body. The hello is a frame too, so this layout can never change.
type frame struct {
	kind frameKind
	id   uint64 // of the call that the frame belongs to
	body []byte
}

type frameKind byte

const (
	dataFrame      frameKind = iota
	heartbeatFrame           // the sender is still there
	endFrame                 // the feed is over, or the caller has given up
	oversizeFrame            // the call's reply was too large to send
	frameKinds
)

const headerSize = 1 + 8 + 4

var errBadFrame = errors.New("frame of an unknown kind, or over the limit")

// writeFrame makes two writes, so w should be buffered.
func writeFrame(w io.Writer, f frame) error {
	var header [headerSize]byte
	header[0] = byte(f.kind)
	binary.BigEndian.PutUint64(header[1:], f.id)
	binary.BigEndian.PutUint32(header[9:], uint32(len(f.body)))
	if _, err := w.Write(header[:]); err != nil {
		return err
	}
	_, err := w.Write(f.body)
	return err
}

// readFrame reads exactly one frame, with a body of at most limit bytes.
func readFrame(r io.Reader, limit int) (frame, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return frame{}, err
	}
	kind, length := frameKind(header[0]), binary.BigEndian.Uint32(header[9:])
	if kind >= frameKinds || length > uint32(limit) {
		return frame{}, errBadFrame
	}
	body := make([]byte, length)
	if _, err := io.ReadFull(r, body); err != nil {
		return frame{}, err
	}
	return frame{kind: kind, id: binary.BigEndian.Uint64(header[1:]), body: body}, nil
}
