package txn

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
)

var (
	errNotSerial = errors.New("not serializable")
	errNotAtomic = errors.New("not all or nothing")
	errNotOnce   = errors.New("not exactly once")
	errLeftOver  = errors.New("something is left over")
)

// check holds the logs of a quiet bank against every promise.
func (b *bank) check() error {
	if err := b.checkCommits(); err != nil {
		return err
	}
	return cmp.Or(b.checkSerial(), b.checkLeftovers())
}

func (b *bank) receipts() (receipts []*receipt) {
	for _, e := range b.disks[0].log {
		if e.receipt != nil {
			receipts = append(receipts, e.receipt)
		}
	}
	return receipts
}

// checkCommits requires one commit at each site that a decision names, and no other.
func (b *bank) checkCommits() error {
	type part struct {
		id   ID
		site Site
	}
	owed, decided := map[part]bool{}, map[*order]bool{}
	for _, r := range b.receipts() {
		if decided[r.order] || r.order.ends != 1 {
			return fmt.Errorf("%w: the job of %d ended again", errNotOnce, r.ID)
		}
		decided[r.order] = true
		for _, vote := range r.Votes {
			owed[part{r.ID, vote.Site}] = true
		}
	}
	if slices.ContainsFunc(b.orders, func(o *order) bool { return o.ends > 1 }) {
		return fmt.Errorf("%w: a job failed twice", errNotOnce)
	}
	for site, d := range b.disks {
		for _, e := range d.log {
			if e.commit == nil {
				continue
			}
			p := part{e.commit.ID, Site(site)}
			if still, ever := owed[p]; !ever {
				return fmt.Errorf("%w: %+v committed without a decision", errNotAtomic, p)
			} else if !still {
				return fmt.Errorf("%w: %+v committed twice", errNotOnce, p)
			}
			owed[p] = false
		}
	}
	for p, still := range owed {
		if still {
			return fmt.Errorf("%w: %+v never committed", errNotAtomic, p)
		}
	}
	return nil
}

// A serial is a second bank, in which one thing happens at a time.
type serial struct {
	balances ledger
	deposits map[Object][]Write // in the order of their site's log
	made     tally
}

// A tally counts the deposits to each account.
type tally map[Object]int

// checkSerial runs the committed programs again, one by one in the order of their
// decisions, each after the deposits that its sites logged before its commit. Every
// program and deposit must see and do what it did the first time.
func (b *bank) checkSerial() error {
	s := serial{balances: ledger{}, deposits: map[Object][]Write{}, made: tally{}}
	all, before := tally{}, map[ID]tally{}
	for _, r := range b.receipts() {
		before[r.ID] = tally{}
	}
	for site, d := range b.disks {
		for _, e := range d.log {
			if e.deposit != nil {
				s.deposits[e.deposit.Object] = append(s.deposits[e.deposit.Object], *e.deposit)
				all[e.deposit.Object]++
			} else if e.commit != nil {
				for _, update := range e.commit.Updates {
					account := Object{Site(site), update.Key}
					before[e.commit.ID][account] = all[account]
				}
			}
		}
	}
	for _, r := range b.receipts() {
		if err := s.deposit(before[r.ID]); err != nil {
			return err
		}
		if err := s.rerun(r, b.accounts); err != nil {
			return err
		}
	}
	return cmp.Or(s.deposit(all), s.reconcile(b))
}

func (s serial) reconcile(b *bank) error {
	surplus := 0
	for _, account := range b.accounts {
		if b.balance(account) != number(s.balances.balance(account)) {
			return fmt.Errorf("%w: %v ends at %d, not %s", errNotSerial, account, b.balance(account), s.balances.balance(account))
		}
		surplus += b.balance(account) - opening - s.made[account]
	}
	if surplus != 0 {
		return fmt.Errorf("%w: the total is out by %d", errNotAtomic, surplus)
	}
	return nil
}

func (s serial) deposit(upTo tally) error {
	for account, n := range upTo {
		for ; s.made[account] < n; s.made[account]++ {
			if d := s.deposits[account][s.made[account]]; !s.write(d) {
				return fmt.Errorf("%w: a deposit left %s in %v, not %s", errNotSerial, d.Value, account, s.balances[account])
			}
		}
	}
	return nil
}

func (s serial) rerun(r *receipt, accounts []Object) error {
	w := workspaceOn(s.balances, accounts...)
	learnt, err := r.order.program(w)
	same := func(again, first Write) bool {
		return again.Object == first.Object && bytes.Equal(again.Change, first.Change) && s.write(first)
	}
	if err != nil || learnt != r.learnt || !slices.EqualFunc(w.writes, r.writes, same) {
		return fmt.Errorf("%w: %d learnt %q and wrote %v; alone it learns %q, writes %v and returns %v",
			errNotSerial, r.ID, r.learnt, r.writes, learnt, w.writes, fmt.Sprint(err))
	}
	return nil
}

// write reports whether a write leaves what it left the first time.
func (s serial) write(w Write) bool {
	s.balances[w.Object], _ = add(s.balances.balance(w.Object), w.Change)
	return bytes.Equal(s.balances[w.Object], w.Value)
}

func (b *bank) checkLeftovers() error {
	if decisions := b.disks[0].decided(); len(decisions) > 0 {
		return fmt.Errorf("%w: decisions %v", errLeftOver, decisions)
	}
	for _, h := range b.Nodes[1:] {
		if records := h.undecided(); len(records) > 0 || !holdsNothing(h.participant) {
			return fmt.Errorf("%w: site %d has locks, pins or the records %v", errLeftOver, h.group.Self, records)
		}
	}
	return nil
}

func holdsNothing(p *Participant) bool {
	l, s := p.controls[Locking].(*locks), p.controls[Timestamp].(*stamps)
	for _, o := range s.objects {
		if o.writer != 0 {
			return false
		}
	}
	return len(p.guests)+len(p.deferred)+len(p.pins.holders)+len(p.pins.held)+len(l.holders)+len(l.held)+len(s.writing) == 0
}
