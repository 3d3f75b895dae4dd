// Package wire holds what peers say to one another: the protobuf messages of
// ring.proto and request.proto, and their conversions to package board's types.
package wire

import (
	"kairan/board"
	"kairan/board/boardpb"
	"kairan/coord"
)

// WholeShare is all of a group's load, in a [Holding]'s list of its busiest threads.
const WholeShare = 10_000

// Refusal is the response that carries an error.
func Refusal(err error) *Response { return &Response{Problem: board.Explain(err).Proto()} }

// Err returns the error that the response carries, if any.
func (r *Response) Err() error {
	if r.GetProblem() == nil {
		return nil
	}
	return board.ErrorFrom(r.GetProblem())
}

// WithRoster attaches a roster and names its members as contacts. The sender's
// network layer fills in their addresses.
func (r *Response) WithRoster(roster board.Roster) *Response {
	r.Rosters = append(r.Rosters, roster.Seal)
	r.Contacts = append(r.Contacts, ContactsOf(roster)...)
	return r
}

// WithMandate attaches a mandate and names its managers as contacts.
func (r *Response) WithMandate(mandate board.Mandate) *Response {
	r.Mandate, r.Contacts = mandate.Seal, append(r.Contacts, Name(mandate.Managers...)...)
	return r
}

// Alias returns the thread that is sought.
func (l *Locate) Alias() board.Alias {
	return board.Alias{Board: board.Name(l.GetBoard()), Key: board.ThreadKey(l.GetKey())}
}

// ContactsOf names a roster's members.
func ContactsOf(roster board.Roster) []*boardpb.Contact {
	return Name(roster.Peers()...)
}

// Name returns contacts without addresses.
func Name(peers ...board.PeerID) []*boardpb.Contact {
	contacts := make([]*boardpb.Contact, len(peers))
	for i, peer := range peers {
		contacts[i] = board.Contact{Peer: peer}.Proto()
	}
	return contacts
}

// Words says what ails a peer, to follow its name in a sentence.
func (a Report_Ailment) Words() string {
	switch a {
	case Report_AILMENT_DAMAGED:
		return "has a damaged store"
	case Report_AILMENT_STUCK:
		return "has a disk that does not finish its writes"
	case Report_AILMENT_FULL:
		return "has filled its disk or its quota"
	default:
		return "is unwell"
	}
}

// CoordinationOf returns the protobuf form of an election's or a mutex's message.
func CoordinationOf(message coord.Message) *Coordination {
	sent := &Coordination{Kind: uint32(message.Kind), Stamp: message.Stamp, Serial: message.Serial}
	for _, node := range message.Nodes {
		sent.Nodes = append(sent.Nodes, int32(node))
	}
	return sent
}

// Value is the inverse of [CoordinationOf].
func (c *Coordination) Value() coord.Message {
	message := coord.Message{Kind: coord.Kind(c.GetKind()), Stamp: c.GetStamp(), Serial: c.GetSerial()}
	for _, node := range c.GetNodes() {
		message.Nodes = append(message.Nodes, coord.Node(node))
	}
	return message
}

// HeadOf returns a head's protobuf form.
func HeadOf(head board.Head) *Head { return &Head{Count: uint32(head.Count), Link: head.Link[:]} }

// Value is the inverse of [HeadOf].
func (h *Head) Value() board.Head {
	return board.Head{Count: board.Number(h.GetCount()), Link: board.From[board.Hash](h.GetLink())}
}

// ThreadID returns the thread to be read.
func (r *Read) ThreadID() board.ThreadID { return board.From[board.ThreadID](r.GetThread()) }

// Range returns the posts to be read.
func (r *Read) Range() board.Range {
	return board.Range{From: board.Number(r.GetFrom()), To: board.Number(r.GetTo()), Last: board.Number(r.GetLast())}
}

// Beyond returns the read of all that comes after a head: the next step of a
// feed, which both of its ends work out alike.
func (r *Read) Beyond(head *Head) *Read {
	return &Read{Thread: r.GetThread(), From: max(r.GetFrom(), head.GetCount()+1), To: r.GetTo(), Seen: []*Head{head}, Await: true}
}
