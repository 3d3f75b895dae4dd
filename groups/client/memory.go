package client

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"kairan/board"
	"kairan/groups/record"
)

// threadsInMemory bounds the threads held; the rest are read from the cache.
const threadsInMemory = 10_000

// memory is what a client has learned: routes, and how much of each thread it
// has seen. It reads through to the cache, and writes to it only in save, off
// the path of any request.
type memory struct {
	id      board.NetworkID
	cache   Cache
	network Network

	mu             sync.Mutex
	threads        *simplelru.LRU[board.Alias, view]
	rosters        map[board.GroupID]board.Roster
	listed         map[board.Alias]board.GroupID // where listings have said that threads are
	titled         map[board.Alias]bool          // those whose titles have been saved
	unsavedThreads map[board.Alias]view
	unsavedRosters map[board.GroupID]board.Roster
	known          outline
	outlineLoaded  bool
	outlineUnsaved bool
	missed         time.Time
}

func newMemory(config Config) *memory {
	threads, _ := simplelru.NewLRU[board.Alias, view](threadsInMemory, nil) // fails only for a size below 1
	return &memory{
		id:             config.Identity.Network,
		cache:          config.Cache,
		network:        config.Network,
		known:          outline{mandate: config.Mandate},
		threads:        threads,
		rosters:        map[board.GroupID]board.Roster{},
		listed:         map[board.Alias]board.GroupID{},
		titled:         map[board.Alias]bool{},
		unsavedThreads: map[board.Alias]view{},
		unsavedRosters: map[board.GroupID]board.Roster{},
	}
}

func threadFile(alias board.Alias) string  { return "threads/" + alias.String() }
func groupFile(group board.GroupID) string { return fmt.Sprintf("groups/%d", group) }

// thread returns what is known of a thread.
func (m *memory) thread(alias board.Alias) (view, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.recall(alias)
}

func (m *memory) recall(alias board.Alias) (view, bool) {
	if known, ok := m.threads.Get(alias); ok {
		return known, true
	}
	known, ok := m.unsavedThreads[alias]
	if !ok {
		known, ok = decodeView(m.cache.Load(threadFile(alias)))
	}
	if ok {
		m.threads.Add(alias, known)
	}
	return known, ok
}

// learnThread adds to what is known of a thread, and returns the sum.
func (m *memory) learnThread(learned view) view {
	alias := learned.placement.Alias
	m.mu.Lock()
	defer m.mu.Unlock()
	known, ok := m.recall(alias)
	if ok {
		learned = known.merge(learned)
	}
	if !ok || learned.progress != known.progress || !bytes.Equal(learned.placement.Seal, known.placement.Seal) {
		m.threads.Add(alias, learned)
		m.unsavedThreads[alias] = learned
	}
	return learned
}

// learnListing notes where the first threads of a listing are.
func (m *memory) learnListing(threads []Listed) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if threads = threads[:min(len(threads), threadsInMemory)]; len(m.listed) > threadsInMemory {
		clear(m.listed)
	}
	for _, thread := range threads {
		m.listed[thread.Thread] = thread.Group
	}
}

// listedIn returns the group that a listing has named for a thread, or 0.
func (m *memory) listedIn(alias board.Alias) board.GroupID {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.listed[alias]
}

// roster returns the newest known roster of a group.
func (m *memory) roster(group board.GroupID) (board.Roster, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if roster, ok := m.rosters[group]; ok {
		return roster, true
	}
	roster, contacts, ok := decodeGroup(m.cache.Load(groupFile(group)))
	if ok {
		m.rosters[group] = roster
		for _, contact := range contacts {
			m.network.Learn(contact)
		}
	}
	return roster, ok
}

// isClosed reports whether a group is known to have been given up.
func (m *memory) isClosed(group board.GroupID) bool {
	roster, _ := m.roster(group)
	return roster.Closed
}

// maxPosts returns the length at which a group's threads are full, as far as is known.
func (m *memory) maxPosts(group board.GroupID) board.Number {
	roster, _ := m.roster(group)
	return board.Number(roster.Rules.MaxPosts)
}

// supersedes reports whether a newer roster of the same group is known.
func (m *memory) supersedes(roster board.Roster) bool {
	newest, _ := m.roster(roster.Group)
	return newest.Epoch > roster.Epoch
}

// learnRoster keeps a roster if it is genuine and no older than the one known.
func (m *memory) learnRoster(seal board.Seal) error {
	roster, err := board.OpenRoster(board.Stored{}, seal)
	if err != nil {
		return err
	}
	// Signatures are checked only for a roster that would replace ours.
	if known, _ := m.roster(roster.Group); roster.Epoch > known.Epoch {
		if roster, err = board.OpenRoster(m.id, seal); err != nil {
			return err
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	// The same roster is saved again, since its members may have moved.
	if known := m.rosters[roster.Group]; roster.Epoch > known.Epoch || bytes.Equal(seal, known.Seal) {
		m.rosters[roster.Group], m.unsavedRosters[roster.Group] = roster, roster
	}
	return nil
}

// save merges what has changed into the cache, which other processes share.
func (m *memory) save() error {
	m.mu.Lock()
	threads, rosters := m.unsavedThreads, m.unsavedRosters
	m.unsavedThreads, m.unsavedRosters = map[board.Alias]view{}, map[board.GroupID]board.Roster{}
	outline, outlineUnsaved := m.known, m.outlineUnsaved
	m.outlineUnsaved = false
	m.mu.Unlock()

	var failures []error
	if outlineUnsaved {
		failures = append(failures, m.saveOutline(outline))
	}
	for alias, known := range threads {
		failures = append(failures, m.cache.Update(threadFile(alias), func(old []byte) []byte {
			if theirs, ok := decodeView(old); ok {
				known = theirs.merge(known)
				threads[alias] = known // another process may have learned that its title is deleted
			}
			return known.encode()
		}))
	}
	failures = append(failures, m.saveTitles(threads))
	for group, roster := range rosters {
		failures = append(failures, m.cache.Update(groupFile(group), func(old []byte) []byte {
			if theirs, _, ok := decodeGroup(old); ok && theirs.Epoch > roster.Epoch {
				return old
			}
			return m.encodeGroup(roster)
		}))
	}
	return errors.Join(failures...)
}

func (m *memory) encodeGroup(roster board.Roster) []byte {
	known := &record.KnownGroup{Roster: roster.Seal}
	for _, member := range roster.Members {
		known.Contacts = append(known.Contacts, m.network.Contact(member.Peer).Proto())
	}
	return board.Encode(known)
}

func decodeGroup(encoded []byte) (roster board.Roster, contacts []board.Contact, ok bool) {
	var known record.KnownGroup
	if board.Decode(encoded, &known) != nil {
		return roster, nil, false
	}
	roster, err := board.OpenRoster(board.Stored{}, known.GetRoster())
	for _, contact := range known.GetContacts() {
		contacts = append(contacts, board.ContactFrom(contact))
	}
	return roster, contacts, err == nil
}
