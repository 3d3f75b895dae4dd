package replica

import (
	"slices"
	"time"

	"kairan/board"
	"kairan/board/words"
	"kairan/coord/detect"
)

// A member keeps a [words.Sieve] of each block of posts, so that a search reads
// few of them. Sieves are made after the fact, and what has none is read whole.

const (
	blockPosts = 32
	// maxSievedBytes keeps a tick short. A longer block gets the empty sieve.
	maxSievedBytes = 128 << 10
	// sieveSlice is how many bytes a peer sieves in one tick. Posts and reads come
	// first, so it does less while it is asked for busyLoad of them a second.
	sieveSlice     = 256 << 10
	busySieveSlice = sieveSlice / 16
	busyLoad       = 30

	// A thread is sieved once it is quiet, and sooner the more it has that is not.
	quietForAPost  = 15 * time.Second
	quietForABlock = time.Second
	mostUnsieved   = 32 * blockPosts
)

// A block counts runs of blockPosts posts, from 0.
type block uint32

func blockOf(number board.Number) block { return block((number - 1) / blockPosts) }

// before returns the number of posts that come before the block.
func (b block) before() board.Number { return board.Number(b) * blockPosts }

// A storedSieve is a byte that says how many of its block's posts it covers, and then the sieve.
type storedSieve []byte

func sieveUpTo(last board.Number, text []byte) storedSieve {
	stored := storedSieve{byte(last - blockOf(last).before())}
	if len(text) > maxSievedBytes {
		return stored
	}
	return append(stored, words.NewSieve(words.Fold(nil, text))...)
}

func (s storedSieve) covers() board.Number { return board.Number(s[0]) }
func (s storedSieve) sieve() words.Sieve   { return words.Sieve(s[1:]) }

// sieving is how far a thread's sieves have come.
type sieving struct {
	sieved board.Number
	queued bool
	// The thread has had so many posts since then.
	count board.Number
	since detect.Instant
}

func (j *journal) queueForSieving(t *thread) {
	if !t.queued && t.sieved < t.Head.Count {
		t.queued, j.unsieved = true, append(j.unsieved, t)
	}
}

// unsieve deletes the sieves of posts that are gone, since they could give their words away.
func (j *journal) unsieve(t *thread, from, to board.Number) {
	for b := blockOf(from); b.before() < to; b++ {
		j.effects.Save().Delete(j.shelf.sieve(t.ID, b))
	}
	t.sieved = min(t.sieved, blockOf(from).before())
	j.queueForSieving(t)
}

func (t *thread) isDueForSieving(at detect.Instant) bool {
	if t.count != t.Head.Count {
		t.count, t.since = t.Head.Count, at
	}
	behind, quiet := t.Head.Count-t.sieved, at-t.since
	return behind >= mostUnsieved || (behind >= blockPosts && quiet >= quietForABlock) || quiet >= quietForAPost
}

// sieveSome reads the disk, so it waits until that shows every deletion.
func (m *member) sieveSome() {
	if len(m.unsieved) == 0 || !m.isFull() || m.damage != nil || m.sweep != nil || !m.Durable(m.redacting) {
		return
	}
	if m.meter.exceeds(busyLoad) {
		m.sieveRoom = min(m.sieveRoom, busySieveSlice)
	}
	room := m.sieveRoom
	m.unsieved = slices.DeleteFunc(m.unsieved, func(t *thread) bool {
		if t.isDueForSieving(m.clock.At()) && m.sieveRoom > 0 && t.sieved < t.Head.Count && !t.hollow {
			if err := m.sieveThread(t); err != nil {
				m.sieveRoom, _ = 0, m.noteDamage(err) // nobody is waiting for an answer
			}
		}
		t.queued = t.sieved < t.Head.Count
		return !t.queued
	})
	if m.sieveRoom < room && m.damage == nil {
		m.saveCheckpoint(m.roster)
	}
}

func (m *member) sieveThread(t *thread) error {
	var text []byte
	number, done := blockOf(t.sieved+1).before(), false
	m.touch(t, 0)
	err := m.disk.Scan(m.shelf.posts(t.ID), m.shelf.post(t.ID, number+1), func(key, value []byte) bool {
		if number++; numberIn(key) != number {
			return false
		}
		if m.sieveRoom -= len(value); len(text) <= maxSievedBytes {
			text = append(append(text, board.TextIn(value)...), '\n')
		}
		if number%blockPosts == 0 || number == t.Head.Count {
			m.Save().Put(m.shelf.sieve(t.ID, blockOf(number)), sieveUpTo(number, text))
			t.sieved, text, done = number, text[:0], number == t.Head.Count || m.sieveRoom <= 0
		}
		return !done
	})
	if err == nil && !done {
		return m.damaged("posts are missing")
	}
	return err
}
