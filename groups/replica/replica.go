package replica

import (
	"cmp"
	"slices"
	"time"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/record"
	"kairan/groups/wire"
	"kairan/storage/kv"
)

// Config is what a replica is made from.
type Config struct {
	Network board.NetworkID
	Key     board.Key
	Manager board.PeerID
	Store   board.StoreID
	Disk    kv.Reader
	Willing bool // offers to serve
}

// local is what a peer's members of all groups share.
type local struct {
	Config
	groups.Effects
	self    board.PeerID
	authors *groups.Authors
}

// A Replica is a peer's part in every group that it holds: at most one for a
// volunteer, and any number for a manager that fills in.
type Replica struct {
	local
	members  []*member
	reporter reporter
}

// Load makes a replica from what its disk holds.
func Load(config Config) (*Replica, error) {
	r := &Replica{local: local{Config: config, self: config.Key.Peer(), authors: groups.NewAuthors(config.Network)}}
	var damage error
	err := config.Disk.Scan(groupPrefix, nil, func(_, value []byte) bool {
		damage = r.loadMember(value)
		return damage == nil
	})
	return r, cmp.Or(err, damage)
}

func (r *Replica) loadMember(value []byte) error {
	var stored record.Group
	err := board.Decode(value, &stored)
	roster, openErr := board.OpenRoster(board.Stored{}, stored.GetRoster())
	m := newMember(&r.local, roster.Group)
	if err != nil || openErr != nil {
		return m.damaged("its record cannot be read")
	}
	if err := m.load(positionFrom(stored.GetConfirmed())); err != nil {
		return err
	}
	m.resume(roster)
	r.members = append(r.members, m)
	return nil
}

func (r *Replica) member(group board.GroupID) *member {
	if at := slices.IndexFunc(r.members, func(m *member) bool { return m.group == group }); at >= 0 {
		return r.members[at]
	}
	return nil
}

// learn adopts a sealed roster if it is news, and returns this peer's member of
// that group if the roster is now the current one.
func (r *Replica) learn(seal board.Seal) *member {
	roster, err := board.OpenRoster(board.Stored{}, seal)
	if err != nil {
		return nil
	}
	m := r.member(roster.Group)
	if m != nil && roster.Epoch <= m.roster.Epoch {
		if roster.Epoch < m.roster.Epoch {
			return nil
		}
		return m
	}
	if _, err := board.OpenRoster(r.Network, seal); err != nil {
		return nil
	}
	if m == nil {
		m = newMember(&r.local, roster.Group)
		r.members = append(r.members, m)
	}
	m.adopt(roster)
	return m
}

// Receive implements [groups.Machine].
func (r *Replica) Receive(now time.Time, from groups.Sender, message *wire.Message) {
	if assignment := message.GetAssignment(); assignment != nil && from.Peer == r.Manager {
		r.takeAssignment(assignment)
	}
	if ring := message.GetRing(); ring != nil {
		if seal := ring.GetRound().GetRoster(); seal != nil {
			r.learn(seal)
		}
		if m := r.member(board.GroupID(ring.GetGroup())); m != nil {
			m.receive(now, from.Peer, ring)
		}
	}
}

// Ask implements [groups.Machine].
func (r *Replica) Ask(now time.Time, question groups.Question) {
	group := board.GroupID(question.Request.GetGroup())
	switch m := r.member(group); {
	case !question.From.Admitted():
		r.Answer(question.Ticket, wire.Refusal(groups.ErrStranger))
	case m == nil:
		r.Answer(question.Ticket, wire.Refusal(board.Errorf(board.ErrMisrouted, "peer %s does not hold group %d", r.self.Short(), group)))
	default:
		m.ask(now, question)
	}
}

// Tick implements [groups.Machine].
func (r *Replica) Tick(now time.Time) {
	for _, m := range r.members {
		m.tick(now)
	}
}

// Flush implements [groups.Machine].
func (r *Replica) Flush(now time.Time) groups.Output {
	for _, m := range r.members {
		m.flush(now)
	}
	r.report(now)
	return r.Take()
}
