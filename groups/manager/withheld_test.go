package manager

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"kairan/groups"
)

func TestANoteWaitsForItsWrite(t *testing.T) {
	var m Manager
	change := func(sentence string) groups.Output {
		m.Note(groups.Note{}, "%s", sentence) // before the change, as some callers do
		m.Save().Put([]byte("key"), []byte(sentence))
		return m.holdNotes(m.Take())
	}
	first, second := change("first"), change("second")
	assert.Empty(t, first.Notes)
	assert.Empty(t, second.Notes)

	m.Saved(first.Write)
	assert.Equal(t, []groups.Note{{Sentence: "first"}}, m.holdNotes(m.Take()).Notes)
	assert.Empty(t, m.holdNotes(m.Take()).Notes)
	m.Saved(second.Write)
	assert.Equal(t, []groups.Note{{Sentence: "second"}}, m.holdNotes(m.Take()).Notes)
}
