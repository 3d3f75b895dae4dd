package sim

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"kairan/board"
	"kairan/groups/client"
	"kairan/groups/wire"
)

// FuzzAnswers has every server lay anything at all over each of its answers. The
// client may fail, but must return, and show no post that was not written.
func FuzzAnswers(f *testing.F) {
	for _, lie := range []*wire.Response{
		{},
		{Rosters: [][]byte{{1}}, Placement: []byte{1}, Successor: 1, Leader: []byte{1}},
		{Kind: &wire.Response_Page{Page: &wire.Page{Head: &wire.Head{Count: 1<<32 - 1}, Posts: [][]byte{{}}, Closed: true, Successor: []byte{1}}}},
		{Kind: &wire.Response_Receipt{Receipt: &wire.Receipt{Head: &wire.Head{Count: 9}}}},
		{Kind: &wire.Response_Listing{Listing: &wire.Listing{Rows: []*wire.Row{{Board: "general", Key: 1, Group: 9}}}}},
		{Kind: &wire.Response_Listing{Listing: &wire.Listing{Next: []byte{1}}}},
		{Kind: &wire.Response_Overview{Overview: &wire.Overview{Groups: []*wire.GroupSummary{{Group: 9}}, Idle: [][]byte{{}}}}},
		{Kind: &wire.Response_Outcome{Outcome: &wire.Outcome{Effects: []*wire.Effect{{Statement: 9}}}}},
	} {
		f.Add(board.Encode(lie))
	}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		lie, err := wire.DecodeResponse(encoded)
		if err != nil {
			return
		}
		s := newScene(t, 2)
		p := s.addPerson(false)
		written, err := s.readAs(p, plainly)
		require.NoError(t, err)
		for _, n := range s.nodes {
			n.lie = func(response *wire.Response) { proto.Merge(response, lie) }
		}
		if page, err := s.readAs(p, plainly); err == nil {
			require.Equal(t, written.Posts, page.Posts)
		}
		draft := client.Draft{Content: board.Content{Text: "hello"}, Timeout: time.Second}
		_ = s.act(p, func(ctx context.Context) error {
			_, _ = p.client.Resolve(ctx, "tea")
			_, _ = p.client.Post(ctx, s.thread.alias, draft)
			_, err := p.client.NewThread(ctx, board.General, "Milk", draft)
			return err
		})
	})
}

// FuzzRingMessages has each member say anything at all to everyone. That may well
// stall the group, but it must crash nobody.
func FuzzRingMessages(f *testing.F) {
	far := &wire.Position{Seq: 1<<64 - 1}
	stretch := &wire.Stretch{After: &wire.Position{}, Batches: []*wire.Batch{{Posts: []*wire.PostEntry{{Hollow: &wire.Head{Count: 1}}}}}, Confirmed: 99}
	for _, ring := range []*wire.Ring{
		{Kind: &wire.Ring_Round{Round: &wire.Round{Stretch: stretch, Lap: 99}}},
		{Kind: &wire.Ring_Fetched{Fetched: &wire.Fetched{Stretch: stretch}}},
		{Kind: &wire.Ring_Fetch{Fetch: &wire.Fetch{After: far}}},
		{Kind: &wire.Ring_Stamp{Stamp: &wire.Stamp{Position: far, Lap: 99}}},
		{Kind: &wire.Ring_Offer{Offer: &wire.Offer{Batches: 99}}},
		{Kind: &wire.Ring_Election{Election: &wire.Coordination{Kind: 1, Nodes: []int32{-1, 99}}}},
	} {
		f.Add(board.Encode(&wire.Message{Kind: &wire.Message_Ring{Ring: ring}}))
	}
	f.Add(board.Encode(&wire.Message{Kind: &wire.Message_Report{Report: &wire.Report{Holdings: []*wire.Holding{{Group: 1, Nominated: true, Suspects: [][]byte{{}}}}}}}))
	f.Add(board.Encode(&wire.Message{Kind: &wire.Message_FromMain{FromMain: &wire.Liaison{Group: 1}}}))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		var message wire.Message
		if board.Decode(encoded, &message) != nil {
			return
		}
		s := newScene(t, 3)
		epoch := uint64(s.roster().Epoch)
		if ring := message.GetRing(); ring != nil {
			ring.Group, ring.Epoch = 1, epoch
		} else if liaison := message.GetFromMain(); liaison != nil {
			liaison.Group, liaison.Epoch = 1, epoch
		}
		for _, from := range s.ring {
			for _, to := range s.nodes {
				from.send(to, &message)
			}
		}
		s.runFor(2 * time.Second)
	})
}
