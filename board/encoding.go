package board

import (
	"fmt"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// From converts a protobuf bytes field to a fixed-size type. A field of the
// wrong length becomes the zero value, which the sender could as well have
// sent, and which then fails whatever check the value is put to.
func From[T ~[16]byte | ~[32]byte](field []byte) T {
	var value T
	if len(field) != len(value) {
		return value
	}
	return T(field)
}

// unlessZero is the inverse of [From], and saves the room of a value that is not set.
func unlessZero[T ~[16]byte | ~[32]byte](value T) (field []byte) {
	var zero T
	for i := 0; value != zero && i < len(value); i++ {
		field = append(field, value[i])
	}
	return field
}

// millisOf and timeOf convert a time that may not be set.
func millisOf(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

func timeOf(millis int64) time.Time {
	if millis == 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis)
}

// Encode marshals a message. That fails only for a string field holding
// invalid UTF-8, which every input is checked for, so a failure is our bug.
func Encode(message proto.Message) []byte { return AppendEncoded(nil, message) }

// AppendEncoded is [Encode] into a buffer.
func AppendEncoded(buffer []byte, message proto.Message) []byte {
	encoded, err := proto.MarshalOptions{}.MarshalAppend(buffer, message)
	if err != nil {
		panic(fmt.Sprintf("encoding %T: %v", message, err))
	}
	return encoded
}

// Decode unmarshals a message that may have come from a stranger.
func Decode(encoded []byte, message proto.Message) error {
	if err := proto.Unmarshal(encoded, message); err != nil {
		return Errorf(ErrInvalid, "malformed %s: %v", message.ProtoReflect().Descriptor().Name(), err)
	}
	return nil
}

// fields are the first few fields of a flat protobuf message, by number. The
// bytes are not copied.
type fields struct {
	numbers [9]uint64
	bytes   [9][]byte
}

func (f *fields) read(encoded []byte) (ok bool) {
	for len(encoded) > 0 {
		number, kind, length := protowire.ConsumeTag(encoded)
		if length < 0 {
			return false
		}
		switch encoded = encoded[length:]; {
		case int(number) < len(f.numbers) && kind == protowire.VarintType:
			f.numbers[number], length = protowire.ConsumeVarint(encoded)
		case int(number) < len(f.bytes) && kind == protowire.BytesType:
			f.bytes[number], length = protowire.ConsumeBytes(encoded)
		default:
			length = protowire.ConsumeFieldValue(number, kind, encoded)
		}
		if length < 0 {
			return false
		}
		encoded = encoded[length:]
	}
	return true
}
