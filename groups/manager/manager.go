package manager

import (
	"cmp"
	"fmt"
	"time"

	"kairan/board"
	"kairan/coord/detect"
	"kairan/groups"
	"kairan/groups/record"
	"kairan/groups/wire"
	"kairan/storage/kv"
)

// reviewInterval is how often the groups are reviewed when nothing happens.
const reviewInterval = 250 * time.Millisecond

// Config is what a manager is made from.
type Config struct {
	Authority board.Authority
	Name      string        // the network's
	Store     board.StoreID // of its own peer, which is the first group
	Disk      kv.Reader
}

// A Manager is the machine of a network's bootstrap peer.
type Manager struct {
	groups.Effects
	state
	config  Config
	writers *groups.Authors

	census    census
	watches   map[board.GroupID]*watch
	reviewed  detect.Instant // when every group was last reviewed
	reviewDue bool           // something has happened that may concern any group
	owed      []board.PeerID // peers to send their assignments to

	lastKeys map[board.Name]board.ThreadKey
	setters  []setter
	withheld []withheld
}

// Load makes a manager from what its disk holds. On an empty disk it founds the
// network: one board, and one group of this peer alone.
func Load(config Config) (*Manager, error) {
	m := &Manager{
		state:    newState(),
		config:   config,
		writers:  groups.NewAuthors(config.Authority.Network),
		census:   newCensus(),
		watches:  map[board.GroupID]*watch{},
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
		founder := board.Member{Peer: config.Authority.Key.Peer(), Store: config.Store}
		m.appoint(board.Roster{}, board.Roster{Group: 1, Members: []board.Member{founder}}, "the network was founded")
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

// Receive implements [groups.Machine].
func (m *Manager) Receive(now time.Time, from groups.Sender, message *wire.Message) {
	if m.census.Advance(now); !from.Resident() {
		return
	}
	switch kind := message.GetKind().(type) {
	case *wire.Message_Report:
		m.census.record(from, kind.Report)
		m.reviewDue = true
		m.owe(from.Peer)
	case *wire.Message_Echo:
		m.census.recordEcho(from.Peer, kind.Echo)
	case *wire.Message_Forward:
		m.forward(from.Peer, kind.Forward)
	}
}

// Unreachable implements [groups.Machine].
func (m *Manager) Unreachable(now time.Time, peer board.PeerID) {
	m.census.Advance(now)
	p := m.census.of(peer)
	p.gone = true
	p.link.Refuse(m.census.At())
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
		return m.survey(), nil
	case *wire.Request_Locate:
		return m.locate(kind.Locate)
	case *wire.Request_Place:
		return m.placeThread(now, from, kind.Place)
	case *wire.Request_List:
		listing := m.catalogs[board.GroupID(kind.List.GetGroup())].List(kind.List)
		return &wire.Response{Kind: &wire.Response_Listing{Listing: listing}}, nil
	case *wire.Request_AddInvite:
		return &wire.Response{}, m.addInvite(now, from, kind.AddInvite)
	case *wire.Request_AddBoard:
		return &wire.Response{}, m.addBoard(from, board.DecodeBoard(kind.AddBoard))
	case *wire.Request_Set:
		return m.set(from, kind.Set)
	case *wire.Request_Recover:
		return &wire.Response{}, m.recover(from, kind.Recover)
	default:
		return nil, groups.ErrUnknownRequest
	}
}

// Tick implements [groups.Machine].
func (m *Manager) Tick(now time.Time) {
	m.census.Advance(now)
	if m.census.At()-m.reviewed < reviewInterval {
		return
	}
	m.reviewed, m.reviewDue = m.census.At(), true
	m.census.forgetAbsent()
	for _, roster := range m.openRosters() {
		m.probe(roster)
	}
}

// Flush implements [groups.Machine].
func (m *Manager) Flush(now time.Time) groups.Output {
	for i := range m.rosters {
		if roster := m.rosters[i]; m.reviewDue || m.watch(roster.Group).inquiry != nil {
			m.review(roster)
		}
	}
	m.reviewDue = false
	m.sendAssignments()
	m.answerSetters(now)
	m.speak()
	return m.Take()
}
