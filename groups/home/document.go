package home

import (
	"bytes"
	"encoding/json"

	"kairan/board"
)

// documentVersion is the version of the JSON files that this release writes.
const documentVersion = 1

// A header opens every JSON file.
type header struct {
	Version int `json:"version"`
}

// A document is the content of one JSON file.
type document interface{ file() string }

func (h Home) load(into document) error {
	name := into.file()
	text, err := h.readText(name)
	if err != nil {
		return err
	}
	// The version comes first, since a newer file may have any other shape.
	var found header
	switch err := json.Unmarshal(text, &found); {
	case err != nil:
		return h.malformed(name, err.Error())
	case found.Version < 1:
		return h.malformed(name, "it has no version")
	case found.Version > documentVersion:
		return board.Errorf(board.ErrVersion, "%s has version %d, and this release reads up to version %d",
			h.path(name), found.Version, documentVersion).WithHint("upgrade kairan")
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return h.malformed(name, err.Error())
	}
	return nil
}

func (h Home) save(content document) error {
	text, err := json.MarshalIndent(content, "", "  ")
	if err != nil {
		return err
	}
	return h.write(content.file(), append(text, '\n'))
}

func (h Home) malformed(name, reason string) error {
	return h.damaged(name, reason).WithHint("correct the file, or restore it from a backup of this home")
}
