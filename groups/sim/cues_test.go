package sim

import (
	"slices"

	"kairan/groups"
	"kairan/groups/wire"
)

// A cue picks out a message.
type cue func(from *node, letter groups.Letter) bool

// at runs the world up to the first message that fits a cue.
func (s *scene) at(fits cue) (from, to *node) {
	s.t.Helper()
	s.auditor.listener = func(sender *node, letter groups.Letter) {
		if from == nil && fits(sender, letter) {
			from, to = sender, s.byPeer[letter.To]
		}
	}
	s.await("the cue", func() bool { return from != nil })
	s.auditor.listener = nil
	return from, to
}

// count returns how many messages fit a cue while something happens.
func (s *scene) count(fits cue, during func()) (count int) {
	s.auditor.listener = func(from *node, letter groups.Letter) {
		if fits(from, letter) {
			count++
		}
	}
	during()
	s.auditor.listener = nil
	return count
}

func sends(step wire.Step) cue {
	return func(_ *node, letter groups.Letter) bool { return letter.Message.Step() == step }
}

func sendsPosts(_ *node, letter groups.Letter) bool {
	return len(letter.Message.GetRing().GetRound().GetStretch().GetBatches()) > 0
}

func stamps(n *node) cue {
	return func(from *node, letter groups.Letter) bool {
		return from == n && letter.Message.GetRing().GetStamp() != nil
	}
}

func reports(says func(*wire.Holding) bool) cue {
	return func(_ *node, letter groups.Letter) bool {
		return slices.ContainsFunc(letter.Message.GetReport().GetHoldings(), says)
	}
}
