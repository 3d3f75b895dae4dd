package manager

import (
	"bytes"
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"kairan/board"
	"kairan/coord/detect"
	"kairan/groups"
	"kairan/groups/record"
	"kairan/groups/wire"
	"kairan/storage/kv"
)

// The manager hands the docket to every peer, and after a restore takes back from
// them what the backup lacked.

const (
	// holdModerator is how long an act waits for the peers to enforce it.
	holdModerator = 2 * time.Second
	// relearnPause is longer than a peer takes to send its next page.
	relearnPause = time.Second
)

// circulation is how far the docket has come.
type circulation struct {
	enforced   map[board.PeerID]uint32 // how many of this lineage's rulings, by each peer's word
	moderators []moderator
	relearning detect.Instant // until when more of an earlier generation's may be on the way
}

// A moderator is not answered until the servers enforce a ruling, so that the very
// next command finds it in force.
type moderator struct {
	ticket groups.Ticket
	ruling *board.Ruling
	until  time.Time
}

func (s *state) addRuling(seal board.Seal) (key []byte, err error) {
	r, err := board.OpenRuling(board.Stored{}, seal)
	if err != nil {
		return nil, err
	}
	if !s.docket.Add(r) {
		return nil, board.Errorf(board.ErrDamaged, "the log of moderation has a gap")
	}
	if s.ruled[r.Digest(s.network)] = r; r.Kind == board.ActDelete && r.By == r.Author {
		s.retracted[r.By]++
	}
	return rulingKey(r.Lineage, r.Serial), nil
}

var rulingPrefix = logKey('n', nil)

func rulingKey(lineage board.Lineage, serial uint32) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(slices.Clone(rulingPrefix), uint64(lineage)), serial)
}

// RulingsOn reads the rulings alone from a manager's records.
func RulingsOn(disk kv.Reader) (*wire.Docket, error) {
	all := &wire.Docket{}
	return all, groups.Each(disk, rulingPrefix, func(value []byte) error {
		var command record.Command
		err := board.Decode(value, &command)
		all.Rulings = append(all.Rulings, command.GetRuling())
		return err
	})
}

// HasRulings reports whether a manager's records have all that some volumes do.
func HasRulings(disk kv.Reader, volumes []*wire.Volume) bool {
	return !slices.ContainsFunc(volumes, func(v *wire.Volume) bool {
		_, found, _ := disk.Get(rulingKey(board.Lineage(v.GetLineage()), v.GetCount())) // what cannot be read is not there
		return !found
	})
}

// DeletesTitles reports whether a record is of a ruling that does. The records before
// it, as a log or a store's files still have them, may then hold deleted text.
func DeletesTitles(key, value []byte) bool {
	var command record.Command
	if !bytes.HasPrefix(key, rulingPrefix) || board.Decode(value, &command) != nil {
		return false
	}
	r, err := board.OpenRuling(board.Stored{}, command.GetRuling())
	return err == nil && r.Kind.ErasesTitles()
}

// enter commits a ruling, along with all that it changes in the directory.
func (m *Manager) enter(r *board.Ruling) {
	m.commit(&record.Command{Kind: &record.Command_Ruling{Ruling: r.Seal}})
	var titled []*groups.Card
	switch r.Kind {
	case board.ActDeleteThread:
		if card := m.threads[r.Thread]; card != nil {
			titled = append(titled, card)
		}
	case board.ActPurge:
		for _, group := range slices.Sorted(maps.Keys(m.catalogs)) {
			titled = append(titled, without(m.catalogs[group], func(card *groups.Card) bool { return card.Placement.Author != r.Author })...)
		}
	case board.ActRemove:
		for _, peer := range append(m.peersOf(r.Author), r.Peer) {
			m.census.of(peer).gone, m.reviewDue = true, true
		}
	}
	for _, card := range titled {
		if placement, changed := card.Placement.Under(r); changed {
			m.commitPlacement(placement)
		}
	}
}

// rule enters an act as the next of this lineage, and sends it to the servers at
// once. The other peers hear when they next report.
func (m *Manager) rule(now time.Time, act board.Act) *board.Ruling {
	edition := m.mandate.Edition
	edition.Serial = m.docket.Count(edition.Lineage) + 1
	r := m.authority.Rule(board.Ruling{Act: act, Edition: edition, Time: now, Until: reachOf(now, act)})
	m.enter(r)
	m.Note(groups.Note{Event: groups.ActRuled, Author: act.By, Thread: act.Alias, Why: string(act.Kind)}, "ID:%s %s", act.By, act.Words())
	for _, peer := range m.servers() {
		m.tell(peer, (&wire.Docket{Has: m.docket.Has(), Rulings: [][]byte{r.Seal}}).Message())
	}
	return r
}

// servers returns the running peers that readers and writers are sent to.
func (m *Manager) servers() (servers []board.PeerID) {
	members := m.managers()
	for _, roster := range m.openRosters() {
		members = append(members, roster.Members...)
	}
	for _, member := range members {
		if m.census.present(member) {
			servers = append(servers, member.Peer)
		}
	}
	slices.SortFunc(servers, board.PeerID.Compare)
	return slices.Compact(servers)
}

func (m *Manager) hearDocket(from board.PeerID, page *wire.Docket) {
	if page.GetEnforced() {
		m.enforced[from] = wire.CountOf(page.GetHas(), m.mandate.Lineage)
	}
	relearned := m.relearn(from, page)
	if answer := m.docket.Page(page.GetHas()); !page.GetEnforced() && (relearned || len(answer.GetRulings()) > 0) {
		m.tell(from, answer.Message())
	}
}

// relearn takes only what earlier generations have ruled, since this one's log lacks nothing.
func (m *Manager) relearn(from board.PeerID, page *wire.Docket) (relearned bool) {
	before := len(m.docket.Rulings())
	for _, seal := range page.GetRulings() {
		r, err := m.docket.Next(m.authority.Network, seal)
		if err != nil {
			break
		} else if r != nil && r.Lineage != m.mandate.Lineage && r.Generation < m.mandate.Generation {
			m.enter(r)
		}
	}
	count := len(m.docket.Rulings()) - before
	if count > 0 {
		m.relearning = m.census.At() + relearnPause
		m.Note(groups.Note{Event: groups.RulingsRelearned, Peer: from}, "peer %s had acts of moderation that the backup lacked: %d", from.Short(), count)
		m.oweMembers()
	}
	return count > 0
}

// checkDocket refuses what a ruling that the backup lacked might forbid.
func (m *Manager) checkDocket() error {
	if m.isListening() || m.census.At() < m.relearning {
		return board.Errorf(board.ErrBusy, "the manager has been restored, and is still asking the peers for the log of moderation").WithHint("try again in a few seconds")
	}
	return nil
}

func (m *Manager) answerModerators(now time.Time) {
	if len(m.moderators) == 0 {
		return
	}
	servers := m.servers()
	m.moderators = slices.DeleteFunc(m.moderators, func(waiting moderator) bool {
		r := waiting.ruling
		lagging := without(servers, func(peer board.PeerID) bool { return m.enforced[peer] >= r.Serial })
		if len(lagging) > 0 && now.Before(waiting.until) {
			return false
		}
		m.reply(waiting.ticket, ruled(r, len(lagging)), nil)
		return true
	})
}

func ruled(r *board.Ruling, lagging int) *wire.Response {
	return &wire.Response{Kind: &wire.Response_Ruled{Ruled: &wire.Ruled{Ruling: r.Seal, Lagging: uint32(lagging)}}}
}
