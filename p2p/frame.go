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

func (f frame) appendHeader(to []byte) []byte {
	to = binary.BigEndian.AppendUint64(append(to, byte(f.kind)), f.id)
	return binary.BigEndian.AppendUint32(to, uint32(len(f.body)))
}

func (f frame) encode() []byte { return append(f.appendHeader(nil), f.body...) }

// readFrame reads exactly one frame, with a body of at most limit bytes.
func readFrame(r io.Reader, limit int) (frame, error) {
	return readFrameInto(r, limit, func(length int) ([]byte, error) { return make([]byte, length), nil })
}

// readFrameInto is readFrame with a say over the memory for the body.
func readFrameInto(r io.Reader, limit int, allocate func(length int) ([]byte, error)) (frame, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return frame{}, err
	}
	kind, length := frameKind(header[0]), binary.BigEndian.Uint32(header[9:])
	if kind >= frameKinds || length > uint32(limit) {
		return frame{}, errBadFrame
	}
	body, err := allocate(int(length))
	if err != nil {
		return frame{}, err
	}
	if _, err := io.ReadFull(r, body); err != nil {
		return frame{}, err
	}
	return frame{kind: kind, id: binary.BigEndian.Uint64(header[1:]), body: body}, nil
}
