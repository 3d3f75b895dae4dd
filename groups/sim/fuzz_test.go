package sim

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups/wire"
)

// FuzzRequests asks the manager and a member anything at all. Each must answer,
// once, and carry on.
func FuzzRequests(f *testing.F) {
	f.Add([]byte{})
	for _, kind := range []*wire.Request{
		{Kind: &wire.Request_Read{Read: &wire.Read{From: 1 << 31, To: 2, Last: 1<<32 - 1, Seen: []*wire.Head{{Count: 1<<32 - 1}}}}},
		{Kind: &wire.Request_Read{Read: &wire.Read{From: 1<<32 - 1, Bare: true, Fresh: true}}},
		{Kind: &wire.Request_Submit{Submit: &wire.Submit{}}},
		{Kind: &wire.Request_List{List: &wire.List{After: []byte{1}, Query: "tea", Group: 9}}},
		{Kind: &wire.Request_Transact{Transact: &wire.Transact{Statements: []*wire.Statement{{Verb: uint32(board.Start), Board: "general"}}}}},
		{Kind: &wire.Request_Transact{Transact: &wire.Transact{Statements: []*wire.Statement{{Verb: uint32(board.Begin)}, {Verb: uint32(board.Abort)}}}}},
		{Kind: &wire.Request_Reshape{Reshape: &wire.Reshape{Kind: wire.Reshape_KIND_SPLIT, Source: 1}}},
		{Kind: &wire.Request_Recover{Recover: &wire.Recover{Group: 9}}},
		{Kind: &wire.Request_AskPermit{AskPermit: &wire.AskPermit{Board: "general", Key: -1}}},
		{Kind: &wire.Request_Consign{Consign: &wire.Consign{Permit: []byte{1}, After: 1<<32 - 1, Posts: [][]byte{{}}}}},
		{Kind: &wire.Request_Transact{Transact: &wire.Transact{Statements: []*wire.Statement{{Verb: uint32(board.Adopt)}}}}},
	} {
		f.Add(board.Encode(kind))
	}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		var request wire.Request
		if board.Decode(encoded, &request) != nil {
			return
		}
		s := newScene(t, 1)
		if read := request.GetRead(); read != nil {
			read.Thread = s.thread.id[:]
		}
		for group := range uint32(2) {
			request.Group = group
			_ = s.ask(s.manager, s.addPerson(false).caller(), &request) // any answer will do
		}
		s.conclude()
		require.False(t, s.noted("damaged"))
	})
}

// FuzzMessages has a volunteer outside the ring say anything at all to everyone.
func FuzzMessages(f *testing.F) {
	stretch := &wire.Stretch{After: &wire.Position{Seq: 1<<64 - 1}, Batches: []*wire.Batch{{Posts: []*wire.PostEntry{{}}, Deed: &wire.Deed{}}}, Confirmed: 99}
	for _, ring := range []*wire.Ring{
		{Kind: &wire.Ring_Round{Round: &wire.Round{Stretch: stretch}}, Roster: []byte{1}},
		{Kind: &wire.Ring_Fetched{Fetched: &wire.Fetched{Stretch: stretch}}},
		{Kind: &wire.Ring_Fetch{Fetch: &wire.Fetch{After: stretch.GetAfter()}}},
		{Kind: &wire.Ring_Stamp{Stamp: &wire.Stamp{Position: stretch.GetAfter(), Lap: 99}}},
		{Kind: &wire.Ring_Election{Election: &wire.Coordination{Kind: 1, Nodes: []int32{-1, 99}}}},
	} {
		f.Add(board.Encode(&wire.Message{Kind: &wire.Message_Ring{Ring: ring}}))
	}
	f.Add(board.Encode(&wire.Message{Kind: &wire.Message_Report{Report: &wire.Report{Holdings: []*wire.Holding{{Group: 1, Nominated: true, Suspects: [][]byte{{}}}}}}}))
	f.Add(board.Encode(&wire.Message{Kind: &wire.Message_Draw{Draw: &wire.Draw{Source: 1, Threads: []*wire.Tally{{Count: 1<<32 - 1}}}}}))
	f.Add(board.Encode(&wire.Message{Kind: &wire.Message_Drawn{Drawn: &wire.Drawn{Target: 1, Posts: []*wire.PostEntry{{}}}}}))
	f.Add(board.Encode(&wire.Message{Kind: &wire.Message_FromMain{FromMain: &wire.Liaison{Group: 1}}}))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		var message wire.Message
		if board.Decode(encoded, &message) != nil {
			return
		}
		s := newScene(t, 4)
		if ring := message.GetRing(); ring != nil {
			ring.Group, ring.Epoch = 1, uint64(s.roster().Epoch)
		}
		for _, to := range s.nodes {
			s.idle().send(to, &message)
		}
		s.pass(time.Second)
		s.conclude()
		require.Equal(t, peersOf(s.ring...), s.roster().Full())
	})
}

// FuzzCabinet has a volunteer and a manager send the others anything in place of
// Raft's messages and snapshots. What is rightly addressed is Raft's own affair,
// since managers are trusted.
func FuzzCabinet(f *testing.F) {
	for _, word := range []*wire.Cabinet{
		{},
		{Kind: &wire.Cabinet_Raft{Raft: []byte{0x08, 0x03, 0x10, 0x01, 0xff}}},
		{Kind: &wire.Cabinet_Parcel{Parcel: &wire.Parcel{Id: 1, Size: 2, Data: []byte{0x08, 0x07, 0x10}}}},
		{Kind: &wire.Cabinet_Parcel{Parcel: &wire.Parcel{Id: 1, Size: 1<<64 - 1, Offset: 1<<64 - 1}}},
		{Kind: &wire.Cabinet_Received{Received: &wire.Parcel{Offset: 1<<64 - 1}}},
	} {
		f.Add(board.Encode(word))
	}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		var word wire.Cabinet
		if board.Decode(encoded, &word) != nil {
			return
		}
		s := newScene(t, 3).addManagers()
		colleague := s.managers()[1]
		word.Mandate, word.Store = s.mandate.Seal, colleague.managerDisk.id[:]
		for _, to := range []*node{s.manager, s.managers()[2]} {
			for _, from := range []*node{s.ring[0], colleague} {
				from.send(to, &wire.Message{Kind: &wire.Message_Cabinet{Cabinet: &word}})
			}
		}
		s.pass(time.Second)
		require.NoError(t, s.newThread("after", 0))
		s.conclude()
	})
}
