package manager

import (
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"kairan/board"
	"kairan/coord/detect"
	"kairan/coord/txn"
	"kairan/groups"
	"kairan/groups/record"
	"kairan/groups/wire"
	"kairan/storage/kv"
)

// reviewInterval is how often the groups are reviewed when nothing happens.
const reviewInterval = 250 * time.Millisecond

// Config is what a manager is made from.
type Config struct {
	Network board.NetworkID
	Key     board.Key
	Name    string        // the network's
	Store   board.StoreID // of its own peer, which is the first group
	Disk    kv.Reader
	Clock   detect.Clock // the process's, so that one which has long run need not wait for others to start
}

// A Manager is the machine of a network's leading manager.
type Manager struct {
	groups.Effects
	state
	config    Config
	authority board.Authority
	seats     []Seat
	writers   *groups.Authors
	restored  bool // this life is the first of its generation
	founding  bool // this life began the network, so it has missed no report

	census    census
	watches   map[board.GroupID]*watch
	reviewed  detect.Instant // when every group was last reviewed
	called    detect.Instant // when the absent were last called
	reviewDue bool           // something has happened that may concern any group
	owed      []board.PeerID // peers to send their assignments to

	coordinator *txn.Coordinator
	thisLife    uint32
	scripts     []*script                                        // undecided
	failures    *simplelru.LRU[requestID, func() *wire.Response] // by call
	charged     *simplelru.LRU[requestID, struct{}]
	finished    []txn.ID // commits to forget
	orphans     map[txn.ID]*orphan
	terms       uint32 // handovers begun in this life

	nextKeys    map[board.Name]board.ThreadKey
	petitions   []petition
	setters     []setter
	accusations []accusation
	withheld    []withheld
	undated     []*wire.Change  // for the history, at the next flush
	untold      []groups.Output // of which only the notes are kept
	circulation
}

// Load makes a manager from what its disk holds. With only a mandate there, it founds
// the network: one board, and one group of this peer alone.
func Load(config Config) (*Manager, error) {
	m := &Manager{
		state:    newState(config.Network),
		orphans:  map[txn.ID]*orphan{},
		config:   config,
		writers:  groups.NewAuthors(config.Network),
		census:   newCensus(config.Clock),
		watches:  map[board.GroupID]*watch{},
		nextKeys: map[board.Name]board.ThreadKey{},
	}
	m.enforced = map[board.PeerID]uint32{}
	m.failures, _ = simplelru.NewLRU[requestID, func() *wire.Response](rememberedRequests, nil) // fails only for a size below 1
	m.charged, _ = simplelru.NewLRU[requestID, struct{}](rememberedRequests, nil)
	err := groups.Each(config.Disk, RecordPrefix, func(value []byte) error {
		var command record.Command
		err := board.Decode(value, &command)
		if err == nil {
			_, err = m.apply(&command)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("reading the manager's records: %w", err)
	}
	var named bool
	if m.authority, named = m.mandate.Authority(config.Network, config.Key); !named {
		return nil, board.Errorf(board.ErrDenied, "this peer is not one of the managers")
	}
	m.restored = m.isInherited(m.charter.Version)
	if m.restored && m.inherited.Version < m.charter.Version {
		m.commit(&record.Command{Kind: &record.Command_Inherited{Inherited: m.charter.Seal}})
	}
	if m.founding = len(m.rosters) == 0; m.founding {
		general := board.Board{Name: board.General, Title: "General"}
		m.commit(&record.Command{Kind: &record.Command_Settings{Settings: board.DefaultSettings().Proto()}})
		m.commit(&record.Command{Kind: &record.Command_Board{Board: general.Proto()}})
		founder := board.Member{Peer: config.Key.Peer(), Store: config.Store}
		m.appoint(board.Roster{}, board.Roster{Group: 1, Members: []board.Member{founder}}, "the network was founded")
	}
	m.startCoordinating()
	m.oweMembers() // so that they report at once
	return m, nil
}

// commit is the only way in which the state changes.
func (m *Manager) commit(command *record.Command) {
	key, err := m.apply(command)
	switch {
	case err != nil:
		m.Fail(err)
	case erases(command):
		m.Save().Delete(key)
	default:
		m.Save().Put(key, board.Encode(command))
	}
}

// Receive implements [groups.Machine].
func (m *Manager) Receive(now time.Time, from groups.Sender, message *wire.Message) {
	if m.census.Advance(now); !from.Resident() || m.docket.CheckCaller(from.Caller) != nil {
		return
	}
	switch kind := message.GetKind().(type) {
	case *wire.Message_Report:
		m.recognise(from.Caller)
		m.readmit(from.Certificate)
		m.census.record(from, kind.Report)
		m.reviewDue = true
		m.owe(from.Peer)
	case *wire.Message_Echo:
		m.census.recordEcho(from.Peer, kind.Echo)
	case *wire.Message_Forward:
		m.forward(from.Peer, kind.Forward)
	case *wire.Message_FromMain:
		m.hearMain(now, from.Peer, kind.FromMain)
	case *wire.Message_Testimony:
		m.hearTestimony(now, from.Peer, kind.Testimony)
	case *wire.Message_Audited:
		m.hearAudit(from.Peer, kind.Audited)
	case *wire.Message_Docket:
		m.hearDocket(from.Peer, kind.Docket)
	}
}

// Unreachable implements [groups.Machine].
func (m *Manager) Unreachable(now time.Time, peer board.PeerID) {
	m.census.Advance(now)
	p := m.census.of(peer)
	p.gone = true
	p.link.Refuse(m.census.At())
}

// Tick implements [groups.Machine].
func (m *Manager) Tick(now time.Time) {
	m.census.Advance(now)
	if m.census.At()-m.reviewed < reviewInterval {
		return
	}
	m.reviewed, m.reviewDue = m.census.At(), true
	for _, roster := range m.openRosters() {
		m.probe(roster)
	}
	m.balance()
	if m.census.At()-m.called >= groups.ReportInterval {
		m.called = m.census.At()
		m.census.recount()
		m.callAbsent()
	}
	m.closeUnclaimed()
}

// Flush implements [groups.Machine].
func (m *Manager) Flush(now time.Time) groups.Output {
	for i := range m.rosters {
		if roster := m.rosters[i]; m.reviewDue || m.watch(roster.Group).inquiry != nil {
			m.review(roster)
			m.keepUp(m.rosters[i])
			m.auditGroup(m.rosters[i])
			m.timeSalvage(m.rosters[i])
		}
	}
	m.reviewDue = false
	m.coordinator.Serve(now)
	for _, p := range slices.Clone(m.plans) {
		if m.mayAdvance(p) {
			m.handover(p).advance(now)
		}
	}
	m.coordinator.Serve(now)
	m.saveChanges(now)
	m.recharter()
	m.sendAssignments()
	m.answerPetitions(now)
	m.forgetFinished()
	m.answerSetters(now)
	m.answerModerators(now)
	m.speak()
	return m.holdNotes(m.Take())
}
