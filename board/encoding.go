package board

import (
	"fmt"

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

// Encode marshals a message. That fails only for a string field holding
// invalid UTF-8, which every input is checked for, so a failure is our bug.
func Encode(message proto.Message) []byte {
	encoded, err := proto.Marshal(message)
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
