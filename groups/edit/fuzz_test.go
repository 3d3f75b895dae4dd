package edit

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"kairan/board"
	"kairan/coord/txn"
	"kairan/groups"
)

// FuzzRedo wants a logged update to come out as it did when it was first applied.
func FuzzRedo(f *testing.F) {
	key := board.KeyFromSeed(board.Seed{1})
	network, placement := key.Network(), board.Placement{Thread: board.Thread{Author: key.Author(), Title: "Tea"}}
	post, err := board.NewPost(network, placement.ID(), key, board.Content{Text: "hello"}, board.Nonce{})
	require.NoError(f, err)
	reply := Append(&post, time.UnixMilli(1), board.Rules{MaxPosts: 2})
	f.Add([]byte{}, []byte(Found(placement)), []byte(reply))
	f.Add([]byte(Held(&groups.Card{})), []byte(reply), []byte(Close(&board.Ruling{})))
	f.Add([]byte(Held(&groups.Card{})), []byte(Depart(placement)), []byte(Tidy()))
	f.Fuzz(func(t *testing.T, old, first, second []byte) {
		apply := Applier(network)
		value, err := apply(old, first)
		if err == nil {
			value, err = apply(value, second)
		}
		effect, redoErr := Redo(network, txn.Update{Old: old, Changes: []txn.Change{first, second}})
		require.Equal(t, err == nil, redoErr == nil)
		require.True(t, err != nil || proto.Equal(State(value), effect.New))
	})
}
