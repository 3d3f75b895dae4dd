package txn

import (
	"maps"
	"slices"
	"time"

	"kairan/coord"
)

// An entry is one atomic write to a log. One of its fields is set.
type entry struct {
	vote, commit, abort *Record
	deposit             *Write
	receipt             *receipt
	forget              ID
}

// A receipt is a decision, with what its job saved in the same write.
type receipt struct {
	Decision
	order  *order
	learnt string
	writes []Write
}

// A disk outlives its host, but for what was not synced.
type disk struct {
	log    []entry
	synced int
}

// undecided lists the votes that a site's log has not settled.
func (d *disk) undecided() (records []Record) {
	for _, e := range d.log {
		if e.vote != nil {
			records = append(records, *e.vote)
		}
		records = slices.DeleteFunc(records, func(r Record) bool {
			return (e.commit != nil && e.commit.ID == r.ID) || (e.abort != nil && e.abort.ID == r.ID)
		})
	}
	return records
}

// decided lists the decisions that the coordinator's log has not forgotten.
func (d *disk) decided() (decisions []Decision) {
	for _, e := range d.log {
		if e.receipt != nil {
			decisions = append(decisions, e.receipt.Decision)
		}
		decisions = slices.DeleteFunc(decisions, func(decision Decision) bool { return decision.ID == e.forget })
	}
	return decisions
}

// A host is one life of a node. It holds each message back until all that was
// logged before it is synced.
type host struct {
	*disk
	bank   *bank
	group  coord.Group
	dead   bool // in the middle of a call
	outbox []letter

	coordinator *Coordinator // at node 0
	receipt     receipt      // of the job that is committing

	participant *Participant // at any other
	balances    ledger
	deposits    []deposit // waiting
}

type letter struct {
	to      coord.Node
	message Message
	after   int // entries of the log
}

type deposit struct {
	account Object
	came    time.Time
}

func (b *bank) boot(g coord.Group) *host {
	h := &host{disk: &b.disks[g.Self], bank: b, group: g, balances: ledger{}}
	h.synced += b.survivors(len(h.log) - h.synced)
	h.log = h.log[:h.synced]
	if g.Self == 0 {
		b.lives++
		h.coordinator = NewCoordinator(b.lives, h, add, func(to Site, m Message) { h.send(coord.Node(to), m) }, h.decided())
		return h
	}
	for _, e := range h.log {
		h.redo(e)
	}
	h.participant = NewParticipant(h, add, func(m Message) { h.send(0, m) }, h.undecided())
	return h
}

func (h *host) Receive(now time.Time, from coord.Node, envelope coord.Message) {
	if m := h.bank.mail[envelope.Serial]; h.coordinator != nil {
		h.coordinator.Receive(now, Site(from), m)
	} else {
		h.participant.Receive(now, m)
	}
	h.serve(now)
}

func (h *host) Tick(now time.Time) {
	h.serve(now)
	if !h.dead && h.synced < len(h.log) && h.bank.Rand.Float64() >= h.bank.diskLag {
		h.synced = len(h.log)
		h.bank.step()
	}
	h.outbox = slices.DeleteFunc(h.outbox, func(l letter) bool {
		due := !h.dead && (l.after <= h.synced || h.bank.bug == hastyMail)
		if due {
			h.bank.post(h.group, l.to, l.message)
		}
		return due
	})
}

func (h *host) serve(now time.Time) {
	if h.coordinator != nil {
		h.coordinator.Serve(now)
		return
	}
	h.deposits = slices.DeleteFunc(h.deposits, func(d deposit) bool {
		if h.bank.bug != pushyDeposits && !h.participant.Interject(d.account.Key) {
			return false
		}
		value, _ := add(h.balances.balance(d.account), amount(1))
		h.write(entry{deposit: &Write{Object: d.account, Change: amount(1), Value: value}})
		h.bank.waits = append(h.bank.waits, now.Sub(d.came))
		return true
	})
	h.participant.Serve(now)
}

func (h *host) send(to coord.Node, m Message) {
	h.outbox = append(h.outbox, letter{to, m, len(h.log)})
}

func (h *host) write(e entry) {
	if !h.dead {
		h.log = append(h.log, e)
		h.redo(e)
		h.bank.step()
	}
}

func (h *host) redo(e entry) {
	if e.deposit != nil {
		h.balances[e.deposit.Object] = e.deposit.Value
	}
	if e.commit != nil {
		maps.Copy(h.balances, changed(Site(h.group.Self), e.commit))
	}
}

func changed(site Site, record *Record) ledger {
	balances := ledger{}
	for _, update := range record.Updates {
		if len(update.Changes) > 0 {
			balances[Object{site, update.Key}] = update.New
		}
	}
	return balances
}

func (h *host) Decide(decision Decision) {
	saved := h.receipt
	saved.Decision = decision
	h.write(entry{receipt: &saved})
}

func (h *host) Forget(id ID, _ bool) { h.write(entry{forget: id}) }

func (h *host) Load(key Key) Value { return h.balances.balance(Object{Site(h.group.Self), key}) }

func (h *host) Vet(Record) error { return h.bank.veto }

func (h *host) Log(record Record) Mark {
	if record.Mark = Mark(len(h.log) + 1); h.bank.bug == oneMark {
		record.Mark = 1
	}
	h.write(entry{vote: &record})
	return record.Mark
}

func (h *host) Settle(record Record, commit bool) {
	if commit {
		h.write(entry{commit: &record})
	} else {
		h.write(entry{abort: &record})
	}
}
