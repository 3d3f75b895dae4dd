package client

import (
	"bytes"
	"time"

	"kairan/board"
	"kairan/groups/record"
)

const outlineFile = "network"

// An outline is what a client knows of the network as a whole.
type outline struct {
	mandate board.Mandate
	charter board.Charter
	leader  board.PeerID // the manager that last led
}

// merge keeps the newer of each record.
func (o outline) merge(other outline) outline {
	if o.mandate.Seal == nil || other.mandate.Supersedes(o.mandate.Edition) {
		o.mandate = other.mandate
	}
	if other.charter.Version > o.charter.Version {
		o.charter = other.charter
	}
	if other.leader != (board.PeerID{}) {
		o.leader = other.leader
	}
	return o
}

func (m *memory) outline() outline {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.recallOutline()
}

func (m *memory) recallOutline() outline {
	if !m.outlineLoaded {
		cached, contacts := m.decodeOutline(m.cache.Load(outlineFile))
		m.known, m.outlineLoaded = m.known.merge(cached), true
		for _, contact := range contacts {
			m.network.Learn(contact)
		}
	}
	return m.known
}

func (m *memory) learnOutline(news outline) {
	m.mu.Lock()
	defer m.mu.Unlock()
	old := m.recallOutline()
	m.known = old.merge(news)
	m.outlineUnsaved = m.outlineUnsaved || m.known.mandate.Edition != old.mandate.Edition || m.known.charter.Version != old.charter.Version || m.known.leader != old.leader
}

func (m *memory) learnLeader(leader board.PeerID) {
	m.learnOutline(outline{leader: leader})
	m.missManager(time.Time{})
}

// learnSeals keeps a mandate and a charter that are genuine, and newer than those known. Either may be nil.
func (m *memory) learnSeals(mandate, charter board.Seal) (err error) {
	var news outline
	if mandate != nil && !bytes.Equal(mandate, m.outline().mandate.Seal) {
		news.mandate, err = board.OpenMandate(m.id, mandate)
	}
	if charter != nil && err == nil {
		news.charter, err = board.OpenCharter(m.id, charter)
	}
	if err == nil && (news.mandate.Seal != nil || charter != nil) {
		m.learnOutline(news)
	}
	return err
}

// missManager notes when no manager was last found.
func (m *memory) missManager(now time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.missed = now
}

func (m *memory) isMissed(now time.Time) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return now.Sub(m.missed) < missFor
}

// decodeOutline leaves out what does not open.
func (m *memory) decodeOutline(encoded []byte) (o outline, contacts []board.Contact) {
	var known record.KnownNetwork
	if encoded == nil || board.Decode(encoded, &known) != nil {
		return o, nil
	}
	o.mandate, _ = board.OpenMandate(m.id, known.GetMandate())
	o.charter, _ = board.OpenCharter(board.Stored{}, known.GetCharter())
	o.leader = board.From[board.PeerID](known.GetLeader())
	for _, contact := range known.GetContacts() {
		contacts = append(contacts, board.ContactFrom(contact))
	}
	return o, contacts
}

func (m *memory) saveOutline(o outline) error {
	return m.cache.Update(outlineFile, func(old []byte) []byte {
		theirs, _ := m.decodeOutline(old)
		o = theirs.merge(o)
		known := &record.KnownNetwork{Mandate: o.mandate.Seal, Charter: o.charter.Seal, Leader: o.leader[:]}
		for _, manager := range o.mandate.Managers {
			known.Contacts = append(known.Contacts, m.network.Contact(manager).Proto())
		}
		return board.Encode(known)
	})
}
