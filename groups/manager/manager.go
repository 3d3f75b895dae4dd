package manager

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/record"
	"kairan/groups/wire"
	"kairan/storage/kv"
)

// Config is what a manager is made from.
type Config struct {
	Authority board.Authority
	Name      string // the network's
	Store     board.StoreID
	Disk      kv.Reader
}

// A Manager is the machine of a network's bootstrap peer.
type Manager struct {
	groups.Effects
	state
	config  Config
	self    board.Member
	writers *groups.Authors

	census   census
	recruits map[board.GroupID][]board.Member
	planned  time.Time      // when the groups were last reviewed; zero if they need it now
	owed     []board.PeerID // peers to send their assignments to

	lastKeys map[board.Name]board.ThreadKey
	setters  []setter
	withheld []withheld
}

// withheld is something to say once the state that it speaks of is durable.
type withheld struct {
	write groups.WriteID
	say   func()
}

// Load makes a manager from what its disk holds. On an empty disk it founds the
// network: one board, and one group of this peer alone.
func Load(config Config) (*Manager, error) {
	m := &Manager{
		state:    newState(),
		config:   config,
		self:     board.Member{Peer: config.Authority.Key.Peer(), Store: config.Store},
		writers:  groups.NewAuthors(config.Authority.Network),
		census:   newCensus(),
		recruits: map[board.GroupID][]board.Member{},
		lastKeys: map[board.Name]board.ThreadKey{},
	}
	var damage error
	err := config.Disk.Scan(logPrefix, nil, func(_, value []byte) bool {
		var command record.Command
		if damage = board.Decode(value, &command); damage == nil {
			_, damage = m.apply(&command)
		}
		return damage == nil
	})
	if err = cmp.Or(err, damage); err != nil {
		return nil, fmt.Errorf("reading the manager's records: %w", err)
	}
	if len(m.rosters) == 0 {
		general := board.Board{Name: board.General, Title: "General"}
		m.commit(&record.Command{Kind: &record.Command_Settings{Settings: board.DefaultSettings().Proto()}})
		m.commit(&record.Command{Kind: &record.Command_Board{Board: general.Proto()}})
		m.appoint(board.Roster{Group: 1}, []board.Member{m.self}, "the network was founded")
	}
	return m, nil
}

// commit is the only way in which the state changes.
func (m *Manager) commit(command *record.Command) {
	key, err := m.apply(command)
	if err != nil {
		m.Fail(err)
		return
	}
	m.Save().Put(key, board.Encode(command))
}

func (m *Manager) whenDurable(say func()) {
	m.withheld = append(m.withheld, withheld{write: m.LastWrite(), say: say})
}

func (m *Manager) reply(ticket groups.Ticket, response *wire.Response, err error) {
	if err != nil {
		response = wire.Refusal(err)
	}
	m.whenDurable(func() { m.Answer(ticket, response) })
}

// Receive implements [groups.Machine].
func (m *Manager) Receive(now time.Time, from groups.Sender, message *wire.Message) {
	if report := message.GetReport(); report != nil && from.Resident() {
		if m.census.record(now, from, report) {
			m.planned = time.Time{}
		}
		m.owe(from.Peer)
	}
}

// Ask implements [groups.Machine].
func (m *Manager) Ask(now time.Time, question groups.Question) {
	response, err := m.handle(now, question.From, question.Request)
	if err == nil && question.Request.GetSet() != nil {
		m.setters = append(m.setters, setter{ticket: question.Ticket, until: now.Add(holdSetter), response: response})
		return
	}
	m.reply(question.Ticket, response, err)
}

func (m *Manager) handle(now time.Time, from board.Caller, request *wire.Request) (*wire.Response, error) {
	if join := request.GetJoin(); join != nil {
		return m.join(now, from.Peer, join)
	}
	if !from.Admitted() {
		return nil, groups.ErrStranger
	}
	switch kind := request.GetKind().(type) {
	case *wire.Request_Survey:
		return m.survey(now), nil
	case *wire.Request_Locate:
		return m.locate(kind.Locate)
	case *wire.Request_Place:
		return m.placeThread(now, kind.Place)
	case *wire.Request_List:
		listing := m.catalogs[board.GroupID(kind.List.GetGroup())].List(kind.List)
		return &wire.Response{Kind: &wire.Response_Listing{Listing: listing}}, nil
	case *wire.Request_AddInvite:
		return &wire.Response{}, m.addInvite(now, from, kind.AddInvite)
	case *wire.Request_AddBoard:
		return &wire.Response{}, m.addBoard(from, board.BoardFrom(kind.AddBoard))
	case *wire.Request_Set:
		return m.set(from, kind.Set)
	default:
		return nil, groups.ErrUnknownRequest
	}
}

// Tick implements [groups.Machine]. The manager's timers are checked in Flush.
func (m *Manager) Tick(time.Time) {}

// Flush implements [groups.Machine].
func (m *Manager) Flush(now time.Time) groups.Output {
	if now.Sub(m.planned) >= reviewInterval {
		m.planned = now
		m.census.forgetAbsent(now)
		for _, roster := range m.Rosters() {
			m.review(now, roster)
		}
	}
	m.sendAssignments()
	m.answerSetters(now)
	m.withheld = slices.DeleteFunc(m.withheld, func(w withheld) bool {
		if m.Durable(w.write) {
			w.say()
		}
		return m.Durable(w.write)
	})
	return m.Take()
}
