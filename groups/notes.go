package groups

import (
	"log/slog"

	"kairan/board"
)

// A Note says what has changed and why, for the log. A field that does not apply is zero.
type Note struct {
	Event    Event
	Sentence string // all of it, for people

	Group  board.GroupID
	Epoch  board.Epoch
	Peer   board.PeerID
	Term   uint64
	Author board.AuthorID
	Thread board.Alias
	Why    string
}

// An Event is a kind of note. Operators match on its name, so that never changes.
type Event struct {
	Name  string
	Level slog.Level
}

// Events lists every event.
var Events []Event

func event(level slog.Level, name string) Event {
	Events = append(Events, Event{name, level})
	return Event{name, level}
}

// What the leading manager notes, once the change is committed.
var (
	AuthorJoined         = event(slog.LevelInfo, "author_joined")
	InviteMade           = event(slog.LevelInfo, "invite_made")
	BoardAdded           = event(slog.LevelInfo, "board_added")
	SettingChanged       = event(slog.LevelInfo, "setting_changed")
	ManagersChanged      = event(slog.LevelInfo, "managers_changed")
	ThreadStarted        = event(slog.LevelDebug, "thread_started")
	ThreadClosed         = event(slog.LevelInfo, "thread_closed")
	TransactionCommitted = event(slog.LevelDebug, "transaction_committed")
	TransactionAborted   = event(slog.LevelDebug, "transaction_aborted")
	TransactionPartial   = event(slog.LevelWarn, "transaction_partial")
	RosterChanged        = event(slog.LevelInfo, "roster_changed")
	MemberEvicted        = event(slog.LevelDebug, "member_evicted") // RosterChanged tells people
	RecruitCopying       = event(slog.LevelInfo, "recruit_copying")
	RecruitFailed        = event(slog.LevelWarn, "recruit_failed")
	QuarrelRelayed       = event(slog.LevelWarn, "quarrel_relayed")
	QuarrelSettled       = event(slog.LevelInfo, "quarrel_settled")
	GroupSilent          = event(slog.LevelWarn, "group_silent")
	GroupClosed          = event(slog.LevelWarn, "group_closed")
	PlanStarted          = event(slog.LevelInfo, "plan_started")
	PlanRetried          = event(slog.LevelWarn, "plan_retried")
	PlanFailed           = event(slog.LevelWarn, "plan_failed")
	SplitFinished        = event(slog.LevelInfo, "split_finished")
	MergeFinished        = event(slog.LevelInfo, "merge_finished")
	MoveFinished         = event(slog.LevelInfo, "move_finished")
	RosterRelearned      = event(slog.LevelInfo, "roster_relearned")
	ThreadStranded       = event(slog.LevelWarn, "thread_stranded")
	DirectoryRebuilt     = event(slog.LevelInfo, "directory_rebuilt")
)

// What a manager notes of the cabinet.
var (
	LeadTaken   = event(slog.LevelInfo, "lead_taken")
	LeadEnded   = event(slog.LevelInfo, "lead_ended")
	LeaderLost  = event(slog.LevelWarn, "leader_lost")
	SeatChanged = event(slog.LevelInfo, "seat_changed")
)

// What any peer notes of itself.
var (
	PlaceChanged   = event(slog.LevelInfo, "place_changed")
	CopyDeleted    = event(slog.LevelInfo, "copy_deleted")
	OfficeChanged  = event(slog.LevelInfo, "office_changed")
	RivalRestore   = event(slog.LevelWarn, "rival_restore")
	ManagerSilent  = event(slog.LevelWarn, "manager_silent")
	ManagerHeard   = event(slog.LevelInfo, "manager_heard")
	HistoryRefused = event(slog.LevelWarn, "history_refused")
	StoreDamaged   = event(slog.LevelWarn, "store_damaged")
	PeerAiling     = event(slog.LevelWarn, "peer_ailing")
)
