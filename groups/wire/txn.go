package wire

import (
	"kairan/board"
	"kairan/coord/txn"
)

// TxnOf returns the protobuf form of a transaction's message.
func TxnOf(m txn.Message) *Txn {
	sent := &Txn{Kind: uint32(m.Kind), Id: uint64(m.ID), Age: uint64(m.Age), Method: uint32(m.Method), Mark: uint64(m.Mark), Reason: m.Reason}
	sent.Sites = board.Renumber[uint32](m.Sites)
	for _, item := range m.Items {
		sent.Items = append(sent.Items, &TxnItem{
			Key: []byte(item.Key), Mode: uint32(item.Mode), Value: item.Value, Read: item.Read, Changes: retype[[]byte](item.Changes),
		})
	}
	return sent
}

// Value is the inverse of [TxnOf].
func (t *Txn) Value() txn.Message {
	m := txn.Message{
		Kind: txn.Kind(t.GetKind()), ID: txn.ID(t.GetId()), Age: txn.ID(t.GetAge()),
		Method: txn.Method(t.GetMethod()), Mark: txn.Mark(t.GetMark()), Reason: t.GetReason(), Sites: board.Renumber[txn.Site](t.GetSites()),
	}
	for _, item := range t.GetItems() {
		m.Items = append(m.Items, txn.Item{
			Key: txn.Key(item.GetKey()), Mode: txn.Mode(item.GetMode()), Value: item.GetValue(),
			Read: item.GetRead(), Changes: retype[txn.Change](item.GetChanges()),
		})
	}
	return m
}

// RecordOf returns the protobuf form of a participant's record, less its mark.
func RecordOf(record txn.Record) *TxnRecord {
	stored := &TxnRecord{Id: uint64(record.ID), Age: uint64(record.Age), Sites: board.Renumber[uint32](record.Sites)}
	for _, u := range record.Updates {
		stored.Updates = append(stored.Updates, &TxnUpdate{Key: []byte(u.Key), Old: u.Old, New: u.New, Changes: retype[[]byte](u.Changes)})
	}
	return stored
}

// Value is the inverse of [RecordOf].
func (r *TxnRecord) Value(mark txn.Mark) txn.Record {
	record := txn.Record{ID: txn.ID(r.GetId()), Age: txn.ID(r.GetAge()), Mark: mark, Sites: board.Renumber[txn.Site](r.GetSites())}
	for _, u := range r.GetUpdates() {
		record.Updates = append(record.Updates, txn.Update{Key: txn.Key(u.GetKey()), Old: u.GetOld(), New: u.GetNew(), Changes: retype[txn.Change](u.GetChanges())})
	}
	return record
}

func retype[To, From ~[]byte](all []From) (retyped []To) {
	for _, one := range all {
		retyped = append(retyped, To(one))
	}
	return retyped
}
