package replica

import (
	"cmp"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"kairan/board"
)

// indexedThreads bounds the threads whose post IDs a main keeps in memory.
const indexedThreads = 512

// An idIndex finds a thread's confirmed posts by the first half of their IDs.
// It is rebuilt from the posts themselves, so it needs no writes of its own and
// can never disagree with them.
type idIndex map[[16]byte]board.Number

func (i idIndex) add(post *board.Post) { i[[16]byte(post.ID[:])] = post.Number }

func newIndexes() *simplelru.LRU[board.ThreadID, idIndex] {
	indexes, _ := simplelru.NewLRU[board.ThreadID, idIndex](indexedThreads, nil) // fails only for a size below 1
	return indexes
}

// find looks for a post that is in the journal already.
func (j *journal) find(post *board.Post) (_ slot, found bool, _ error) {
	if s, ok := j.slots[post.ID]; ok {
		return s, true, nil
	}
	index, err := j.indexOf(post.Thread)
	number, found := index[[16]byte(post.ID[:])]
	if !found {
		return slot{}, false, err
	}
	first, err := j.readEntry(post.Thread, number)
	return slot{head: first.Head()}, true, err
}

func (j *journal) indexOf(id board.ThreadID) (idIndex, error) {
	t, exists := j.threads[id]
	if index, ok := j.indexes.Get(id); ok || !exists || t.hollow {
		return index, nil
	}
	index, err := j.readIndex(id, t.Head)
	if err == nil {
		j.indexes.Add(id, index)
	}
	return index, err
}

// readIndex reads a thread up to a head, which its posts must link to.
func (l ledger) readIndex(thread board.ThreadID, head board.Head) (idIndex, error) {
	index, at := make(idIndex, head.Count), board.EmptyHead(thread)
	if head.Count == 0 {
		return index, nil
	}
	err := l.disk.Scan(l.shelf.posts(thread), nil, func(_, value []byte) bool {
		post, err := board.DecodePost(l.network, thread, value)
		if err != nil || !at.Precedes(&post) {
			return false
		}
		index.add(&post)
		at = post.Head()
		return at.Count < head.Count
	})
	if err != nil || at != head {
		return nil, cmp.Or(err, l.damaged("a thread does not lead to its last link"))
	}
	return index, nil
}
