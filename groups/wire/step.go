package wire

import "kairan/coord/txn"

// A Step names a message of a commit, a split, a merge or a move. Between them
// lies every moment at which a peer can die, so tests kill peers by these names.
type Step string

// The steps that are not a [txn.Kind].
const (
	StepLogVote     Step = "log-vote"
	StepLogDecision Step = "log-decision"
	StepIntake      Step = "intake"
	StepLock        Step = "lock"
	StepDraw        Step = "draw"
	StepDrawn       Step = "drawn"
	StepReady       Step = "ready"
	StepArchive     Step = "archive"
	StepRetire      Step = "retire"
)

var txnSteps = map[txn.Kind]Step{
	txn.Access: "access", txn.Granted: "granted", txn.Prepare: "prepare", txn.Yes: "yes",
	txn.Conflict: "conflict", txn.Refused: "refused", txn.Commit: "commit", txn.Abort: "abort", txn.Done: "done",
}

// Step returns the message's name, or "" if it is none of those.
func (m *Message) Step() Step {
	switch kind := m.GetKind().(type) {
	case *Message_ToMain:
		return kind.ToMain.step()
	case *Message_FromMain:
		return kind.FromMain.step()
	case *Message_Draw:
		return StepDraw
	case *Message_Drawn:
		return StepDrawn
	case *Message_Assignment:
		return kind.Assignment.step()
	}
	for _, batch := range m.GetRing().GetRound().GetStretch().GetBatches() {
		if batch.GetDeed().GetVote() != nil {
			return StepLogVote
		} else if batch.GetDeed() != nil {
			return StepLogDecision
		}
	}
	return ""
}

func (l *Liaison) step() Step {
	switch intake := l.GetIntake(); {
	case intake == nil:
		return txnSteps[txn.Kind(l.GetTxn().GetKind())]
	case intake.GetLock() != nil:
		return StepLock
	case intake.GetReady() != 0:
		return StepReady
	default:
		return StepIntake
	}
}

func (a *Assignment) step() Step {
	for _, duty := range a.GetDuties() {
		if duty.GetTask() == Duty_TASK_RETIRE {
			return StepRetire
		} else if duty.GetAwaited() != 0 {
			return StepArchive
		}
	}
	return ""
}
