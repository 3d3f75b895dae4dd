package groups

import (
	"fmt"

	"kairan/board"
	"kairan/groups/wire"
	"kairan/storage/kv"
)

// Effects gathers a machine's [Output] between flushes and tracks its writes.
type Effects struct {
	output  Output
	issued  WriteID
	durable WriteID
}

// Save returns the write being gathered, to add changes to.
func (e *Effects) Save() *kv.Batch { return &e.output.Save }

// Saving reports whether the next flush will write.
func (e *Effects) Saving() bool { return len(e.output.Save) > 0 }

// LastWrite returns the write that holds the latest change.
func (e *Effects) LastWrite() WriteID {
	if e.Saving() {
		return e.issued + 1
	}
	return e.issued
}

// Saved implements [Machine.Saved].
func (e *Effects) Saved(write WriteID) { e.durable = write }

// Durable reports whether a write has reached the disk.
func (e *Effects) Durable(write WriteID) bool { return write <= e.durable }

// Send queues a message.
func (e *Effects) Send(to board.PeerID, message *wire.Message) {
	e.output.Letters = append(e.output.Letters, Letter{To: to, Message: message})
}

// Answer queues a response.
func (e *Effects) Answer(ticket Ticket, response *wire.Response) {
	e.output.Answers = append(e.output.Answers, Answer{Ticket: ticket, Response: response})
}

// Note queues a line for the log, with its sentence.
func (e *Effects) Note(note Note, format string, args ...any) {
	note.Sentence = fmt.Sprintf(format, args...)
	e.output.Notes = append(e.output.Notes, note)
}

// Continue asks for another flush as soon as this one has been carried out.
func (e *Effects) Continue() { e.output.More = true }

// Fail stops the machine.
func (e *Effects) Fail(err error) { e.output.Err = err }

// Take returns the output gathered and starts anew.
func (e *Effects) Take() Output {
	e.issued = e.LastWrite()
	output := e.output
	output.Write = e.issued
	e.output = Output{}
	return output
}
