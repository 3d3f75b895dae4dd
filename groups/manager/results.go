package manager

import (
	"cmp"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"kairan/board"
	"kairan/coord/txn"
	"kairan/groups"
	"kairan/groups/record"
	"kairan/groups/wire"
)

const (
	// Of older results only the effects remain, which still keep a retry from doubling them.
	keptResults     = 10_000
	keptResultBytes = 16 << 20
	maxPetitions    = 4096
	// holdPetition is how long an asker waits before it is told to ask again.
	holdPetition = 900 * time.Millisecond
)

// A requestID names a transaction or a reshaping, however often it is asked for.
type requestID board.Hash

// requestOf keeps each author's IDs apart from all others'.
func requestOf(from board.Caller, id []byte) requestID {
	return requestID(board.NewDigest("request").Hash(from.Certificate.Author).Bytes(id).Sum())
}

// results are the last answers to requests that must take effect only once.
type results struct {
	byID   map[requestID]*record.Result
	oldest []*record.Result
	bytes  int
}

func (r *results) nextSerial() uint64 {
	if len(r.oldest) == 0 {
		return 1
	}
	return r.oldest[len(r.oldest)-1].GetSerial() + 1
}

// put adds a result, or with no response removes it.
func (r *results) put(result *record.Result) {
	id := board.From[requestID](result.GetId())
	at, found := slices.BinarySearchFunc(r.oldest, result.GetSerial(), func(old *record.Result, serial uint64) int {
		return cmp.Compare(old.GetSerial(), serial)
	})
	if found {
		r.bytes, r.oldest = r.bytes-proto.Size(r.oldest[at]), slices.Delete(r.oldest, at, at+1)
		delete(r.byID, id)
	}
	if result.GetResponse() != nil {
		r.bytes, r.oldest, r.byID[id] = r.bytes+proto.Size(result), slices.Insert(r.oldest, at, result), result
	}
}

// conclude saves the answer to a request, to be given once a commit is finished.
func (m *Manager) conclude(id requestID, commit txn.ID, response *wire.Response) {
	m.saveResult(&record.Result{Id: id[:], Serial: m.results.nextSerial(), Txn: uint64(commit), Response: response})
	for len(m.results.oldest) > keptResults || m.results.bytes > keptResultBytes {
		oldest := m.results.oldest[0]
		m.saveResult(&record.Result{Id: oldest.GetId(), Serial: oldest.GetSerial()})
	}
}

func (m *Manager) saveResult(result *record.Result) {
	m.commit(&record.Command{Kind: &record.Command_Result{Result: result}})
}

// A petition is a question that waits for a transaction or a reshaping to end.
type petition struct {
	ticket groups.Ticket
	id     requestID
	until  time.Time
}

func (m *Manager) await(now time.Time, ticket groups.Ticket, id requestID) {
	m.petitions = append(m.petitions, petition{ticket, id, now.Add(holdPetition)})
}

// dismiss answers all who wait for a request that has come to nothing.
func (m *Manager) dismiss(id requestID, refusal func() *wire.Response) {
	m.petitions = slices.DeleteFunc(m.petitions, func(p petition) bool {
		if p.id == id {
			m.reply(p.ticket, refusal(), nil)
		}
		return p.id == id
	})
}

func (m *Manager) answerPetitions(now time.Time) {
	m.petitions = slices.DeleteFunc(m.petitions, func(p petition) bool {
		switch result := m.results.byID[p.id]; {
		case result != nil && !m.coordinator.Unfinished(txn.ID(result.GetTxn())):
			m.reply(p.ticket, m.refreshed(result.GetResponse()), nil)
		case now.Before(p.until):
			return false
		case result != nil:
			m.reply(p.ticket, nil, board.Errorf(board.ErrBusy, "it is committed, but a group has yet to confirm its part"))
		default:
			m.reply(p.ticket, m.interim(p.id), nil)
		}
		return true
	})
}

// interim says how far a request has come.
func (m *Manager) interim(id requestID) *wire.Response {
	if plan := m.planFor(id); plan != nil {
		return progressed(m.progress(plan))
	}
	return wire.Refusal(board.Errorf(board.ErrBusy, "the transaction is waiting for its groups"))
}

// refreshed adds to a saved answer what changes with time: titles, routes, and counts of copies.
func (m *Manager) refreshed(saved *wire.Response) *wire.Response {
	response, routed := proto.CloneOf(saved), map[board.GroupID]bool{}
	for _, effect := range response.GetOutcome().GetEffects() {
		card := m.threads[board.From[board.ThreadID](effect.GetThread())]
		if effect.GetReceipt() == nil {
			continue
		}
		if effect.GetPlacement() != nil {
			effect.Placement = card.Placement.Seal
		}
		roster := m.roster(card.Placement.Group)
		if roster.Group == 0 {
			return wire.Refusal(errRebuilding)
		}
		if effect.Receipt.Copies = uint32(m.copies(roster)); !routed[roster.Group] {
			routed[roster.Group] = true
			response.WithRoster(roster)
		}
	}
	return response
}

// copies returns how many disks have synced all that a group has confirmed to the manager.
func (m *Manager) copies(roster board.Roster) int {
	full := roster.Full()
	sure := len(full)
	if sure == 1 && !m.mandate.Has(full[0]) {
		sure = 2 // no volunteer ever confirms alone
	}
	if stamped := m.watch(roster.Group).stamped; stamped > 0 {
		return min(stamped, max(sure, len(roster.Members))) // some may have left since
	}
	return sure // they stamped before a restart
}
