package manager

import (
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"kairan/board"
	"kairan/board/trip"
	"kairan/coord/txn"
	"kairan/groups"
	"kairan/groups/record"
)

// RecordPrefix starts the key of every saved command. The rest of the key names
// what the command sets, so a later one replaces it and the log stays compact.
var RecordPrefix = []byte{'m'}

func logKey(table byte, name []byte) []byte { return slices.Concat(RecordPrefix, []byte{table}, name) }

func groupKey(table byte, group uint32) []byte {
	return logKey(table, binary.BigEndian.AppendUint32(nil, group))
}

func serialKey(table byte, serial uint64) []byte {
	return logKey(table, binary.BigEndian.AppendUint64(nil, serial))
}

// state is all that the manager must not forget. It is a function of the
// commands applied, with no clock or chance in it.
type state struct {
	network    board.NetworkID
	mandate    board.Mandate
	charter    board.Charter
	charterDue bool // it may no longer be true

	settings board.Settings
	boards   []board.Board // by name

	invites map[board.InviteID]invite
	joined  map[board.InviteID]uint32
	authors map[board.AuthorID]board.Certificate
	owners  map[board.AuthorID]bool
	devices map[board.AuthorID][]board.PeerID // besides the one that joined
	liars   map[board.PeerID]bool

	trips      map[trip.Code]board.Seal
	tripsOwned map[board.AuthorID]int

	docket    groups.Docket
	ruled     map[board.Hash]*board.Ruling // by act
	retracted map[board.AuthorID]int       // how many of their own posts authors have deleted

	epoch     board.Epoch    // the highest given to any group
	rosters   []board.Roster // by group
	retired   map[board.GroupID]board.Roster
	lastGroup board.GroupID
	recovered map[board.GroupID]bool // closed groups whose threads all have successors

	threads    map[board.ThreadID]*groups.Card
	aliases    map[board.Alias]*groups.Card
	catalogs   map[board.GroupID]groups.Catalog
	successors map[board.Alias]*groups.Card

	life      uint32
	decisions map[txn.ID]*record.Decision
	results   results
	plans     []*plan // by source

	history history

	inherited board.Charter // the newest of an earlier generation
	audited   map[board.GroupID]board.Generation
	resettled board.Generation
}

func newState(network board.NetworkID) state {
	return state{
		network:    network,
		audited:    map[board.GroupID]board.Generation{},
		invites:    map[board.InviteID]invite{},
		joined:     map[board.InviteID]uint32{},
		authors:    map[board.AuthorID]board.Certificate{},
		ruled:      map[board.Hash]*board.Ruling{},
		retracted:  map[board.AuthorID]int{},
		owners:     map[board.AuthorID]bool{},
		devices:    map[board.AuthorID][]board.PeerID{},
		liars:      map[board.PeerID]bool{},
		trips:      map[trip.Code]board.Seal{},
		tripsOwned: map[board.AuthorID]int{},
		threads:    map[board.ThreadID]*groups.Card{},
		aliases:    map[board.Alias]*groups.Card{},
		catalogs:   map[board.GroupID]groups.Catalog{},
		successors: map[board.Alias]*groups.Card{},
		recovered:  map[board.GroupID]bool{},
		retired:    map[board.GroupID]board.Roster{},
		decisions:  map[txn.ID]*record.Decision{},
		results:    results{byID: map[requestID]*record.Result{}},
	}
}

// apply carries out a command and returns the key to save it under.
func (s *state) apply(command *record.Command) (key []byte, err error) {
	s.charterDue = s.charterDue || command.GetSettings() != nil || command.GetBoard() != nil || command.GetRoster() != nil || command.GetPlan() != nil
	switch kind := command.GetKind().(type) {
	case *record.Command_Mandate:
		s.mandate, err = board.OpenMandate(s.network, kind.Mandate)
		return mandateKey, err
	case *record.Command_Charter:
		s.charter, err = board.OpenCharter(board.Stored{}, kind.Charter)
		s.epoch = max(s.epoch, s.charter.Version)
		return logKey('h', nil), err
	case *record.Command_Inherited:
		s.inherited, err = board.OpenCharter(board.Stored{}, kind.Inherited)
		return logKey('j', nil), err
	case *record.Command_Resettled:
		s.resettled = board.Generation(kind.Resettled)
		return logKey('k', nil), nil
	case *record.Command_Audited:
		s.audited[board.GroupID(kind.Audited.GetGroup())] = board.Generation(kind.Audited.GetGeneration())
		return groupKey('v', kind.Audited.GetGroup()), nil
	case *record.Command_Settings:
		s.settings = board.SettingsFrom(kind.Settings)
		return logKey('s', nil), nil
	case *record.Command_Board:
		s.boards = append(slices.Clip(s.boards), board.DecodeBoard(kind.Board))
		slices.SortFunc(s.boards, func(a, b board.Board) int { return cmp.Compare(a.Name, b.Name) })
		return logKey('b', []byte(kind.Board.GetName())), nil
	case *record.Command_Invite:
		id := board.From[board.InviteID](kind.Invite.GetId())
		s.invites[id] = invite{uses: kind.Invite.GetUses(), expires: time.UnixMilli(kind.Invite.GetExpiresMs()), generation: board.Generation(kind.Invite.GetGeneration())}
		return logKey('i', id[:]), nil
	case *record.Command_Certificate:
		return s.certify(kind.Certificate)
	case *record.Command_Ruling:
		return s.addRuling(kind.Ruling)
	case *record.Command_Device:
		return s.certifyDevice(kind.Device)
	case *record.Command_TripDeed:
		return s.addTripDeed(kind.TripDeed)
	case *record.Command_Liar:
		s.liars[board.From[board.PeerID](kind.Liar)] = true
		return logKey('L', kind.Liar), nil
	case *record.Command_Roster:
		return s.changeRoster(kind.Roster)
	case *record.Command_Placement:
		return s.place(kind.Placement)
	case *record.Command_Recovered:
		s.recovered[board.GroupID(kind.Recovered)] = true
		return groupKey('x', kind.Recovered), nil
	case *record.Command_Unrecovered:
		delete(s.recovered, board.GroupID(kind.Unrecovered))
		return groupKey('x', kind.Unrecovered), nil
	case *record.Command_Closed:
		return logKey('u', kind.Closed), s.closeThread(board.From[board.ThreadID](kind.Closed))
	case *record.Command_Life:
		s.life = kind.Life
		return logKey('l', nil), nil
	case *record.Command_Decision:
		s.decisions[txn.ID(kind.Decision.GetId())] = kind.Decision
		return serialKey('d', kind.Decision.GetId()), nil
	case *record.Command_Forget:
		delete(s.decisions, txn.ID(kind.Forget))
		return serialKey('d', kind.Forget), nil
	case *record.Command_Result:
		s.results.put(kind.Result)
		return serialKey('o', kind.Result.GetSerial()), nil
	case *record.Command_Plan:
		s.putPlan(planFrom(kind.Plan))
		return groupKey('p', kind.Plan.GetSource()), nil
	case *record.Command_Change:
		return logKey('y', []byte{s.history.put(kind.Change)}), nil
	default:
		return nil, board.Errorf(board.ErrVersion, "a command is of a kind that this release does not know").WithHint("upgrade Kairan")
	}
}

// erases reports whether a command only undoes an earlier one, so that the log needs neither.
func erases(command *record.Command) bool {
	return command.GetForget() != 0 || command.GetUnrecovered() != 0 || command.GetPlan().GetEnded() || (command.GetResult() != nil && command.GetResult().GetResponse() == nil)
}
