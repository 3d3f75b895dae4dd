package txn

import "maps"

// rememberedStamps is how many objects' stamps are kept before the idle ones are
// replaced by one that stands for them all.
const rememberedStamps = 4096

// stamps is timestamp ordering: an access that comes too late for the order of
// the attempts' stamps is turned back. One that meets an uncommitted write waits
// for it. That writer is always the older, so there is no deadlock.
type stamps struct {
	objects map[Key]objectStamps
	writing map[ID][]Key
	latest  ID // the youngest attempt admitted
	floor   ID // both stamps of every object that is not listed
}

type objectStamps struct {
	read, written ID
	writer        ID // whose write is uncommitted, or 0
}

func newStamps() *stamps { return &stamps{objects: map[Key]objectStamps{}, writing: map[ID][]Key{}} }

func (s *stamps) of(key Key) objectStamps {
	if o, listed := s.objects[key]; listed {
		return o
	}
	return objectStamps{read: s.floor, written: s.floor}
}

func (s *stamps) judge(who claimant, key Key, mode Mode) verdict {
	switch o := s.of(key); {
	case o.writer == who.id:
		return proceed
	case who.id < o.written || (mode == Exclusive && who.id < o.read):
		return restart
	case o.writer != 0:
		return wait
	default:
		return proceed
	}
}

func (s *stamps) admit(who claimant, key Key, mode Mode) {
	o := s.of(key)
	if o.read, s.latest = max(o.read, who.id), max(s.latest, who.id); mode == Exclusive && o.writer != who.id {
		o.written, o.writer, s.writing[who.id] = who.id, who.id, append(s.writing[who.id], key)
	}
	s.objects[key] = o
}

// interject stamps the write as just younger than every attempt seen. A stamp of
// its own would race ahead of the coordinator's, and shut all others out. An
// object that is not listed needs none: the write counts as older than the floor.
func (s *stamps) interject(key Key) bool {
	o, listed := s.objects[key]
	if listed && o.writer == 0 {
		o.written = s.latest + 1
		s.objects[key] = o
	}
	return o.writer == 0
}

func (s *stamps) release(id ID) {
	for _, key := range s.writing[id] {
		s.objects[key] = objectStamps{read: s.objects[key].read, written: id}
	}
	delete(s.writing, id)
	if len(s.objects) > rememberedStamps {
		maps.DeleteFunc(s.objects, func(_ Key, o objectStamps) bool { return o.writer == 0 })
		s.floor = s.latest
	}
}
