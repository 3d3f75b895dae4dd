package client

import (
	"maps"
	"slices"

	"kairan/board"
	"kairan/groups/wire"
)

// The cache keeps the titles of the last threads that a home has opened, so that
// it can still name them, and leave them a post, while the network is away.
const (
	titlesFile = "titles"
	keptTitles = 500
)

// familiar returns those of the kept threads that a query finds.
func (m *memory) familiar(query board.Query) (found []Listed) {
	m.mu.Lock()
	unsaved := maps.Clone(m.unsavedThreads)
	m.mu.Unlock()
	for _, row := range withTitles(m.cache.Load(titlesFile), unsaved).GetRows() {
		if listed, err := listedFrom(row); err == nil && query.Finds(listed.Thread.Key, listed.Title) {
			thread, known := m.thread(listed.Thread)
			listed.Closed = known && m.isClosed(thread.placement.Group)
			found = append(found, listed)
		}
	}
	return found
}

// saveTitles leaves the cache alone unless a title is new to this process, or deleted.
func (m *memory) saveTitles(threads map[board.Alias]view) error {
	m.mu.Lock()
	if len(m.titled) > keptTitles {
		clear(m.titled)
	}
	news := false
	for alias, thread := range threads {
		news, m.titled[alias] = news || !m.titled[alias] || thread.placement.Erasure != nil, true
	}
	m.mu.Unlock()
	if !news {
		return nil
	}
	err := m.cache.Update(titlesFile, func(old []byte) []byte { return board.Encode(withTitles(old, threads)) })
	if err != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		clear(m.titled)
	}
	return err
}

func withTitles(cached []byte, threads map[board.Alias]view) *wire.Listing {
	var kept wire.Listing
	if board.Decode(cached, &kept) != nil {
		kept.Reset()
	}
	for alias, thread := range threads {
		row := &wire.Row{Board: string(alias.Board), Key: int64(alias.Key), Title: thread.placement.Title}
		same := func(r *wire.Row) bool { return r.GetKey() == row.GetKey() && r.GetBoard() == row.GetBoard() }
		if thread.placement.Erasure != nil {
			kept.Rows = slices.DeleteFunc(kept.Rows, same)
		} else if !slices.ContainsFunc(kept.GetRows(), same) {
			kept.Rows = append(kept.Rows, row)
		}
	}
	kept.Rows = kept.GetRows()[max(len(kept.GetRows())-keptTitles, 0):]
	return &kept
}
