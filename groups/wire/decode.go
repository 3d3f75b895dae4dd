package wire

import (
	"google.golang.org/protobuf/encoding/protowire"

	"kairan/board"
)

// The numbers of Response.page and Page.posts.
const pageField, postsField protowire.Number = 5, 4

// DecodeResponse is [board.Decode], except that a page's posts share the bytes of
// encoded. Copying them would be an eighth of the cost of a read.
func DecodeResponse(encoded []byte) (*Response, error) {
	var response Response
	rest, posts := lift(encoded, pageField, postsField)
	if err := board.Decode(rest, &response); err != nil {
		return nil, err
	}
	if page := response.GetPage(); page != nil {
		page.Posts = posts
	}
	return &response, nil
}

// lift takes the bytes fields at the end of a path out of an encoded message.
// What is malformed stays in the rest, for the decoder to refuse.
func lift(encoded []byte, path ...protowire.Number) (rest []byte, lifted [][]byte) {
	for {
		number, kind, length := protowire.ConsumeField(encoded)
		if length < 0 {
			return append(rest, encoded...), lifted
		}
		field := encoded[:length:length]
		if encoded = encoded[length:]; number != path[0] || kind != protowire.BytesType {
			rest = append(rest, field...)
			continue
		}
		_, _, tagLength := protowire.ConsumeTag(field)
		value, _ := protowire.ConsumeBytes(field[tagLength:])
		if len(path) == 1 {
			lifted = append(lifted, value)
			continue
		}
		innerRest, innerLifted := lift(value, path[1:]...)
		rest, lifted = protowire.AppendBytes(append(rest, field[:tagLength]...), innerRest), append(lifted, innerLifted...)
	}
}
