package manager

import (
	"cmp"
	"slices"
	"time"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/edit"
	"kairan/groups/wire"
)

// Who may take which act.

const (
	// maxRulings keeps the docket, which every peer holds, under 50 MB. Authors'
	// deletions of their own posts stop earlier, to leave the moderators room.
	maxRulings          = 100_000
	maxOrdinaryRulings  = 80_000
	maxRetractionsByOne = 1000
	maxPins             = 100

	// purgeGrace covers the posts that get in before their mains have heard of the ban.
	purgeGrace = 2 * time.Second
	// mostSkew is how far a group's clock is believed to be ahead of the manager's.
	mostSkew = 24 * time.Hour
)

// reachOf returns the time up to which an act deletes an author's posts, if it does.
func reachOf(now time.Time, act board.Act) time.Time {
	if act.Kind != board.ActPurge {
		return time.Time{}
	}
	return now.Add(purgeGrace + min(max(act.Latest.Sub(now), 0), mostSkew))
}

func (m *Manager) moderate(now time.Time, question groups.Question) error {
	act := board.ActFrom(question.Request.GetAct())
	if act.Kind == board.ActClose {
		return board.Errorf(board.ErrInvalid, "a thread is closed by a transaction").WithHint("use `kairan mod close`, or the thread's route /close")
	}
	r := m.ruled[act.Digest(m.network)]
	if r == nil {
		if err := m.checkAct(question.From, act); err != nil {
			return err
		}
		if earlier := m.settledBy(act); earlier != nil {
			m.reply(question.Ticket, ruled(earlier, 0), nil)
			return nil
		}
		if err := m.checkRoomFor(now, question.From, act); err != nil {
			return err
		}
		r = m.rule(now, act)
	}
	m.moderators = append(m.moderators, moderator{ticket: question.Ticket, ruling: r, until: now.Add(holdModerator)})
	return nil
}

// settledBy returns the ruling after which an act would change nothing, or nil.
func (m *Manager) settledBy(act board.Act) *board.Ruling {
	switch precedent := m.docket.Precedent(act); {
	case precedent == nil || act.Kind == board.ActPurge: // a second reaches further
		return nil
	case precedent.Kind == act.Kind, precedent.Kind == board.ActPurge && act.Kind == board.ActBan:
		return precedent
	default:
		return nil
	}
}

func (m *Manager) isModerator(caller board.Caller) bool {
	return caller.Certificate.Owner || m.docket.IsModerator(caller.Certificate.Author)
}

func (m *Manager) moderatorsOnly(from board.Caller, act string) error {
	if m.isModerator(from) {
		return nil
	}
	return board.Errorf(board.ErrDenied, "only the network's owner and moderators can %s", act).WithHint("ask one of them; `kairan mod log` shows who has been appointed")
}

func (m *Manager) checkAct(from board.Caller, act board.Act) error {
	if err := cmp.Or(act.Check(m.network), m.checkDocket()); err != nil {
		return err
	}
	if act.By != from.Certificate.Author {
		return board.Errorf(board.ErrDenied, "the act is another author's")
	}
	if err := m.checkRight(from, act); err != nil {
		return err
	}
	switch act.Kind.Subject() {
	case board.OnPost, board.OnThread:
		return m.checkThreadAct(act)
	case board.OnAuthor, board.OnMember:
		return m.checkMemberAct(from, act)
	default:
		return nil // a restored manager may yet hear of the invite's users
	}
}

func (m *Manager) checkRight(from board.Caller, act board.Act) error {
	switch act.Kind {
	case board.ActAppoint, board.ActDismiss:
		return ownerOnly(from, "choose the moderators")
	case board.ActRemove:
		return ownerOnly(from, "remove a member")
	case board.ActDelete:
		if act.Author == act.By {
			return nil
		}
		return m.moderatorsOnly(from, "delete another's post")
	case board.ActDeleteThread:
		return m.moderatorsOnly(from, "delete a thread")
	case board.ActClose:
		return m.moderatorsOnly(from, "close a thread")
	case board.ActPin, board.ActUnpin:
		return m.moderatorsOnly(from, "pin and unpin threads")
	case board.ActRevoke:
		return m.moderatorsOnly(from, "revoke an invite")
	default:
		return m.moderatorsOnly(from, "ban and unban")
	}
}

func (m *Manager) checkThreadAct(act board.Act) error {
	switch card := m.threads[act.Thread]; {
	case card == nil || card.Placement.Alias != act.Alias:
		return m.errNoThread()
	case act.Kind == board.ActPin && card.Placement.Deleted:
		return edit.Deleted(act.Alias)
	case act.Kind == board.ActUnpin && m.docket.Precedent(act) == nil:
		return board.Errorf(board.ErrNotFound, "%s is not pinned", act.Alias).WithHint("`kairan list` marks those that are")
	default:
		return nil
	}
}

func (m *Manager) checkMemberAct(from board.Caller, act board.Act) error {
	switch lifts := act.Kind == board.ActUnban || act.Kind == board.ActDismiss; {
	case m.owners[act.Author]:
		return board.Errorf(board.ErrInvalid, "ID:%s is the network's owner, whose rights cannot be changed", act.Author).
			WithHint("if you meant somebody else, `kairan read` shows each post's ID")
	case lifts && m.docket.Precedent(act) == nil:
		what := map[board.ActKind]string{board.ActUnban: "banned", board.ActDismiss: "a moderator"}[act.Kind]
		return board.Errorf(board.ErrNotFound, "ID:%s is not %s", act.Author, what).WithHint("`kairan mod log` shows who is")
	case act.Kind == board.ActRemove && m.runsManager(act):
		return board.Errorf(board.ErrInvalid, "ID:%s runs a manager", act.Author).WithHint("first run `kairan admin remove-manager PEER`")
	case m.docket.InForce(board.Act{Kind: board.ActAppoint, Author: act.Author}) != nil:
		return ownerOnly(from, "ban or unban a moderator")
	default:
		return nil
	}
}

func (m *Manager) runsManager(act board.Act) bool {
	return m.mandate.Has(act.Peer) || slices.ContainsFunc(m.peersOf(act.Author), m.mandate.Has)
}

// checkRoomFor holds an act against the docket's limits, and an author's own deletion against their rate.
func (m *Manager) checkRoomFor(now time.Time, from board.Caller, act board.Act) error {
	switch count := len(m.docket.Rulings()); {
	case count >= maxRulings:
		return board.Errorf(board.ErrFull, "the log of moderation has %d acts, which is the limit", maxRulings)
	case act.Kind == board.ActPin && m.pins() >= maxPins:
		return board.Errorf(board.ErrFull, "%d threads are pinned, which is the limit", maxPins).WithHint("first run `kairan mod unpin THREAD`")
	case m.isModerator(from):
		return nil
	case m.retracted[act.By] >= maxRetractionsByOne:
		return board.Errorf(board.ErrFull, "you have deleted %d of your posts, which is the limit", maxRetractionsByOne).WithHint("ask a moderator")
	case count >= maxOrdinaryRulings:
		return board.Errorf(board.ErrFull, "the log of moderation has %d acts, so only moderators can add to it", maxOrdinaryRulings).WithHint("ask a moderator")
	}
	author, err := m.writers.Admit(act.By, from.Certificate.Seal)
	if err != nil {
		return err
	}
	return author.Charge(now, m.settings.Rules, 1)
}

func (m *Manager) pins() int {
	return len(without(m.docket.Rulings(), func(r *board.Ruling) bool {
		return r.Kind != board.ActPin || m.docket.InForce(r.Act) != r || (m.threads[r.Thread] != nil && m.threads[r.Thread].Placement.Deleted)
	}))
}

// readClosing checks the act in a script's statement, and seals it for the group.
func (s *script) readClosing(st *statement, sent *wire.Statement) error {
	act := board.ActFrom(sent.GetClosing())
	if act.Kind != board.ActClose || act.Thread != st.card.ID {
		return board.Errorf(board.ErrDenied, "the closing was not signed")
	}
	if err := cmp.Or(s.checkAct(s.from, act), s.checkRoomFor(s.came, s.from, act)); err != nil {
		return err
	}
	st.closing = s.authority.Rule(board.Ruling{Act: act, Time: s.came})
	return nil
}
