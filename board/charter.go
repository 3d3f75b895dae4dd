package board

import (
	"slices"

	"kairan/board/boardpb"
)

// MaxCharterBytes bounds a sealed charter, which every peer keeps.
const MaxCharterBytes = 384 << 10

// A Charter is a manager's word on what the network has. With the rosters, it
// lets any peer show a client the way while the managers are away.
type Charter struct {
	Version   Epoch // from the same counter as the rosters'
	Boards    []Board
	Settings  Settings
	Groups    []GroupID // all that have not retired
	Transfers []Transfer
	Seal      Seal
}

// A Transfer is a split, a merge or a move that is under way.
type Transfer struct {
	Source  GroupID
	Targets []GroupID
	Thread  ThreadID // zero if all are to go
}

// SameAs reports whether two charters say the same, whatever their versions.
func (c Charter) SameAs(other Charter) bool {
	return c.Settings == other.Settings && slices.Equal(c.Boards, other.Boards) && slices.Equal(c.Groups, other.Groups) &&
		slices.EqualFunc(c.Transfers, other.Transfers, func(a, b Transfer) bool {
			return a.Source == b.Source && a.Thread == b.Thread && slices.Equal(a.Targets, b.Targets)
		})
}

// Outlives reports whether the charter shows that a roster's group has retired
// since. It says nothing of another generation's, which its manager may never have heard of.
func (c Charter) Outlives(roster Roster) bool {
	return roster.Epoch < c.Version && roster.Epoch.Generation() == c.Version.Generation() && !slices.Contains(c.Groups, roster.Group)
}

// SealCharter seals a charter.
func (a Authority) SealCharter(c Charter) Charter {
	record := &boardpb.Charter{Version: uint64(c.Version), Settings: c.Settings.Proto(), Groups: Renumber[uint32](c.Groups)}
	for _, board := range c.Boards {
		record.Boards = append(record.Boards, board.Proto())
	}
	for _, t := range c.Transfers {
		record.Transfers = append(record.Transfers, &boardpb.Transfer{Source: uint32(t.Source), Targets: Renumber[uint32](t.Targets), Thread: t.Thread[:]})
	}
	c.Seal = a.seal(record)
	return c
}

// OpenCharter reads a sealed charter.
func OpenCharter(opener Opener, seal Seal) (Charter, error) {
	var record boardpb.Charter
	if err := opener.open(seal, &record); err != nil {
		return Charter{}, err
	}
	c := Charter{Version: Epoch(record.GetVersion()), Settings: SettingsFrom(record.GetSettings()), Groups: Renumber[GroupID](record.GetGroups()), Seal: seal}
	for _, board := range record.GetBoards() {
		c.Boards = append(c.Boards, DecodeBoard(board))
	}
	for _, t := range record.GetTransfers() {
		c.Transfers = append(c.Transfers, Transfer{Source: GroupID(t.GetSource()), Targets: Renumber[GroupID](t.GetTargets()), Thread: From[ThreadID](t.GetThread())})
	}
	return c, nil
}

// Renumber converts groups to their protobuf form, or back.
func Renumber[To, From ~uint32](numbers []From) (converted []To) {
	for _, number := range numbers {
		converted = append(converted, To(number))
	}
	return converted
}
