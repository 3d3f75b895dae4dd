package wire

import "kairan/board"

// CountOf returns how many rulings of a lineage some volumes have.
func CountOf(volumes []*Volume, lineage board.Lineage) uint32 {
	for _, volume := range volumes {
		if board.Lineage(volume.GetLineage()) == lineage {
			return volume.GetCount()
		}
	}
	return 0
}

// Message returns the message that carries a page of the docket.
func (d *Docket) Message() *Message { return &Message{Kind: &Message_Docket{Docket: d}} }
