package wire

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"kairan/board"
)

func encodedPage(posts ...[]byte) []byte {
	page := &Page{Head: &Head{Count: 3}, Before: []byte("link"), Posts: posts, Stale: true}
	return board.Encode(&Response{Rosters: [][]byte{{1}}, Kind: &Response_Page{Page: page}})
}

func TestAPageSharesItsPostsWithTheFrame(t *testing.T) {
	frame := encodedPage([]byte("one"), nil, []byte("three"))
	response, err := DecodeResponse(frame)
	require.NoError(t, err)
	require.Equal(t, frame, board.Encode(response))
	require.Same(t, &frame[bytes.Index(frame, []byte("three"))], &response.GetPage().GetPosts()[2][0])
}

func FuzzDecodeResponse(f *testing.F) {
	page, refusal := encodedPage([]byte("one"), []byte("two")), board.Encode(Refusal(board.ErrBusy))
	for _, seed := range [][]byte{nil, page, page[:len(page)-1], refusal, bytes.Repeat(page, 2)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		var want Response
		wantErr := board.Decode(frame, &want)
		got, err := DecodeResponse(frame)
		require.Equal(t, wantErr == nil, err == nil)
		if err != nil {
			return
		}
		// A page that another kind of answer displaced leaves its posts to a later one.
		if page := got.GetPage(); page != nil {
			page.Posts = page.GetPosts()[len(page.GetPosts())-len(want.GetPage().GetPosts()):]
		}
		require.True(t, proto.Equal(&want, got), "got %v, want %v", got, &want)
	})
}
