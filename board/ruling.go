package board

import (
	"time"

	"kairan/board/boardpb"
)

// A Ruling is an act with a manager's word that its signer had the right to it.
type Ruling struct {
	Act
	// Edition places it in the docket. The serial counts a lineage's rulings from 1.
	// It is 0 on the one that a closing takes to its group, before it has committed.
	Edition
	Time  time.Time
	Until time.Time // a purge deletes what was written up to then
	Seal  Seal
}

// Rule seals a ruling.
func (a Authority) Rule(r Ruling) *Ruling {
	r.Time, r.Until = timeOf(millisOf(r.Time)), timeOf(millisOf(r.Until))
	r.Seal = a.seal(&boardpb.Ruling{
		Act: r.Act.Proto(), Generation: uint32(r.Generation), Lineage: uint64(r.Lineage), Serial: r.Serial,
		TimeMs: millisOf(r.Time), UntilMs: millisOf(r.Until),
	})
	return &r
}

// OpenRuling reads a sealed ruling. A [NetworkID] checks the act's signature too.
func OpenRuling(opener Opener, seal Seal) (*Ruling, error) {
	var record boardpb.Ruling
	if err := opener.open(seal, &record); err != nil {
		return nil, err
	}
	r := &Ruling{
		Act:     ActFrom(record.GetAct()),
		Edition: Edition{Generation: Generation(record.GetGeneration()), Lineage: Lineage(record.GetLineage()), Serial: record.GetSerial()},
		Time:    timeOf(record.GetTimeMs()),
		Until:   timeOf(record.GetUntilMs()),
		Seal:    seal,
	}
	if network, checks := opener.(NetworkID); checks {
		if err := r.Check(network); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// Deletes reports whether the ruling deletes a post. It takes nil.
func (r *Ruling) Deletes(p *Post) bool {
	if r != nil && r.Kind == ActDelete {
		return r.Thread == p.Thread && r.Number == p.Number && r.Post == p.ID && r.Author == p.Author
	}
	return r.sweeps(p.Thread, p.Author, p.Time)
}

// DeletesTitle reports whether the ruling deletes a thread's title. It takes nil.
func (r *Ruling) DeletesTitle(p Placement) bool { return r.sweeps(p.ID(), p.Author, p.Started) }

func (r *Ruling) sweeps(thread ThreadID, author AuthorID, written time.Time) bool {
	return r != nil && ((r.Kind == ActDeleteThread && r.Thread == thread) || (r.Kind == ActPurge && r.Author == author && !written.After(r.Until)))
}

// Erase returns the post without its content, and with the ruling that deletes
// it instead. Its ID, signature and link stay good.
func (p *Post) Erase(by *Ruling) Post {
	erased := p.Outline()
	erased.Signature, erased.Erasure = p.Signature, by.Seal
	return erased
}

// CheckErasure refuses a post that has been erased without a ruling on it.
func (p *Post) CheckErasure(network NetworkID) error {
	if !p.IsErased() {
		return nil
	}
	if ruling, _ := OpenRuling(network, p.Erasure); !ruling.Deletes(p) { // one that does not open deletes nothing
		return Errorf(ErrDenied, "post %d was deleted without a signed act", p.Number)
	}
	return nil
}

// CheckClosing refuses a claim that a thread is closed, unless it has a successor
// or the seal is of a ruling that closes or deletes it.
func CheckClosing(opener Opener, thread ThreadID, closing, successor Seal) error {
	if successor != nil {
		return nil
	}
	if ruling, err := OpenRuling(opener, closing); err != nil || ruling.Thread != thread || (ruling.Kind != ActClose && ruling.Kind != ActDeleteThread) {
		return Errorf(ErrDenied, "the thread was closed without a signed act")
	}
	return nil
}
