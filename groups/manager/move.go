package manager

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"kairan/board"
	"kairan/coord/txn"
	"kairan/groups"
	"kairan/groups/edit"
	"kairan/groups/record"
)

// A handover's transaction has twice as long after each that fails, so a slow link
// still gets there. Posts wait meanwhile, so they get their turn in between.
const (
	firstMovePatience   = 2 * time.Second
	longestMovePatience = 16 * time.Second
)

var errOusted = board.Errorf(board.ErrBusy, "another group has taken the lock on the source")

// move runs the transaction that gives a target the threads of its turn. The
// source votes by freezing each at its final link, and the target once its ring
// holds exactly that.
func (h *handover) move(now time.Time, t *taker) {
	fence := t.fence
	var placements []board.Placement
	for _, card := range t.thisTurn() {
		next := card.Placement
		next.Group, next.Ownership = t.group, next.Ownership.Next(h.mandate.Generation)
		placements = append(placements, h.authority.Place(next))
	}
	program := func(w *txn.Workspace) (failure error) {
		for _, next := range placements {
			from, to := edit.Thread(h.source, next.ID()), edit.Thread(t.group, next.ID())
			state, err := readThread(w, from)
			failure = cmp.Or(failure, err, w.Write(from, edit.Depart(next)), w.Write(to, edit.Arrive(next, state)))
		}
		return failure
	}
	h.run(now, []board.GroupID{h.source, t.group}, program, func(stored *record.Plan) error {
		if fence != h.fence {
			return errOusted
		}
		for _, next := range placements {
			h.commitPlacement(next)
		}
		stored.Moved += uint32(len(placements))
		return nil
	})
}

// tidy runs the transaction that has groups delete the posts of others' threads. A
// source that is to retire only confirms that the directory has missed none of its own.
func (h *handover) tidy(now time.Time, staying []board.GroupID) {
	program := func(w *txn.Workspace) (failure error) {
		for _, group := range staying {
			change := edit.Tidy()
			if group == h.source && h.plan().retires() {
				change = edit.Vacate()
			}
			failure = cmp.Or(failure, w.Write(edit.Group(group), change))
		}
		return failure
	}
	h.run(now, staying, program, func(stored *record.Plan) error {
		stored.Tidied = true
		return nil
	})
}

// run starts a transaction. It always locks, whatever the setting: a busy thread would never hold
// still for the other methods.
func (h *handover) run(now time.Time, sites []board.GroupID, program func(*txn.Workspace) error, commit func(*record.Plan) error) {
	if slices.ContainsFunc(sites, func(group board.GroupID) bool { return h.checkRunning(group) != nil }) {
		return
	}
	h.undecided = true
	h.coordinator.Run(now, txn.Job{
		Method:   txn.Locking,
		Patience: h.patience,
		Poll:     h.patience / 4,
		Program:  program,
		Commit: func(id txn.ID, _ []txn.Write) (err error) {
			h.amend(func(stored *record.Plan) {
				if err = commit(stored); err == nil {
					stored.Txn = uint64(id)
				}
			})
			h.undecided, h.patience, h.failures = false, firstMovePatience, 0
			return err
		},
		Fail: func(cause error) {
			pause := h.patience / 2
			if cause = explain(cause); !errors.Is(cause, board.ErrBusy) {
				pause = groups.ReportInterval
			}
			h.undecided, h.notBefore, h.patience = false, h.census.At()+pause, min(2*h.patience, longestMovePatience)
			h.failures++
			for _, t := range h.takers {
				t.nextTurn() // so that nothing is frozen for a target that has fallen behind
			}
			h.Note(groups.Note{Event: groups.PlanRetried, Group: h.source, Why: cause.Error()}, "%s will be tried again: %v", h.plan(), cause)
		},
	})
}
