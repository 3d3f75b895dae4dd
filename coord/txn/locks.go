package txn

import "slices"

// locks is strict two-phase locking: shared and exclusive locks, all held to the
// end. Only an older transaction may wait for a younger one (wait-die), so there
// is no deadlock, even across sites. One that restarts keeps its age, and so in
// time is the oldest, whom nobody overtakes.
type locks struct {
	holders map[Key][]holder
	held    map[ID][]Key
}

type holder struct {
	claimant
	mode Mode
}

func newLocks() *locks { return &locks{holders: map[Key][]holder{}, held: map[ID][]Key{}} }

func (l *locks) judge(who claimant, key Key, mode Mode) verdict {
	result := proceed
	for _, h := range l.holders[key] {
		switch {
		case h.id == who.id || (h.mode == Shared && mode == Shared):
		case who.age < h.age || (who.age == h.age && who.id > h.id): // its own last attempt is on the way out
			result = wait
		default:
			return restart
		}
	}
	return result
}

func (l *locks) admit(who claimant, key Key, mode Mode) {
	holders := l.holders[key]
	if at := slices.IndexFunc(holders, func(h holder) bool { return h.id == who.id }); at >= 0 {
		holders[at].mode = max(holders[at].mode, mode)
		return
	}
	l.holders[key], l.held[who.id] = append(holders, holder{who, mode}), append(l.held[who.id], key)
}

func (l *locks) interject(key Key) bool { return len(l.holders[key]) == 0 }

func (l *locks) release(id ID) {
	for _, key := range l.held[id] {
		if l.holders[key] = slices.DeleteFunc(l.holders[key], func(h holder) bool { return h.id == id }); len(l.holders[key]) == 0 {
			delete(l.holders, key)
		}
	}
	delete(l.held, id)
}
