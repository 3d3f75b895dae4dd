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

// Events are all that one machine may note.
type Events []Event

// The events of each machine.
var (
	ManagerEvents Events
	ReplicaEvents Events
)

func (e *Events) add(level slog.Level, name string) Event {
	*e = append(*e, Event{name, level})
	return Event{name, level}
}

// What the leading manager notes, once the change is committed.
var (
	AuthorJoined         = ManagerEvents.add(slog.LevelInfo, "author_joined")
	InviteMade           = ManagerEvents.add(slog.LevelInfo, "invite_made")
	BoardAdded           = ManagerEvents.add(slog.LevelInfo, "board_added")
	SettingChanged       = ManagerEvents.add(slog.LevelInfo, "setting_changed")
	ManagersChanged      = ManagerEvents.add(slog.LevelInfo, "managers_changed")
	ThreadStarted        = ManagerEvents.add(slog.LevelDebug, "thread_started")
	ThreadClosed         = ManagerEvents.add(slog.LevelInfo, "thread_closed")
	TransactionCommitted = ManagerEvents.add(slog.LevelDebug, "transaction_committed")
	TransactionAborted   = ManagerEvents.add(slog.LevelDebug, "transaction_aborted")
	TransactionPartial   = ManagerEvents.add(slog.LevelWarn, "transaction_partial")
	RosterChanged        = ManagerEvents.add(slog.LevelInfo, "roster_changed")
	MemberEvicted        = ManagerEvents.add(slog.LevelDebug, "member_evicted") // RosterChanged tells people
	RecruitCopying       = ManagerEvents.add(slog.LevelInfo, "recruit_copying")
	RecruitFailed        = ManagerEvents.add(slog.LevelWarn, "recruit_failed")
	QuarrelRelayed       = ManagerEvents.add(slog.LevelWarn, "quarrel_relayed")
	QuarrelSettled       = ManagerEvents.add(slog.LevelInfo, "quarrel_settled")
	LiarCaught           = ManagerEvents.add(slog.LevelWarn, "liar_caught")
	GroupSilent          = ManagerEvents.add(slog.LevelWarn, "group_silent")
	GroupClosed          = ManagerEvents.add(slog.LevelWarn, "group_closed")
	PlanStarted          = ManagerEvents.add(slog.LevelInfo, "plan_started")
	PlanRetried          = ManagerEvents.add(slog.LevelWarn, "plan_retried")
	PlanFailed           = ManagerEvents.add(slog.LevelWarn, "plan_failed")
	SplitFinished        = ManagerEvents.add(slog.LevelInfo, "split_finished")
	MergeFinished        = ManagerEvents.add(slog.LevelInfo, "merge_finished")
	MoveFinished         = ManagerEvents.add(slog.LevelInfo, "move_finished")
	RosterRelearned      = ManagerEvents.add(slog.LevelInfo, "roster_relearned")
	ThreadStranded       = ManagerEvents.add(slog.LevelWarn, "thread_stranded")
	DirectoryRebuilt     = ManagerEvents.add(slog.LevelInfo, "directory_rebuilt")
)

// What a manager notes of the cabinet.
var (
	LeadTaken   = ManagerEvents.add(slog.LevelInfo, "lead_taken")
	LeadEnded   = ManagerEvents.add(slog.LevelInfo, "lead_ended")
	LeaderLost  = ManagerEvents.add(slog.LevelWarn, "leader_lost")
	SeatChanged = ManagerEvents.add(slog.LevelInfo, "seat_changed")
)

// What any peer notes of itself.
var (
	PlaceChanged   = ReplicaEvents.add(slog.LevelInfo, "place_changed")
	CopyDeleted    = ReplicaEvents.add(slog.LevelInfo, "copy_deleted")
	OfficeChanged  = ReplicaEvents.add(slog.LevelInfo, "office_changed")
	RivalRestore   = ReplicaEvents.add(slog.LevelWarn, "rival_restore")
	ManagerSilent  = ReplicaEvents.add(slog.LevelWarn, "manager_silent")
	ManagerHeard   = ReplicaEvents.add(slog.LevelInfo, "manager_heard")
	HistoryRefused = ReplicaEvents.add(slog.LevelWarn, "history_refused")
	StoreDamaged   = ReplicaEvents.add(slog.LevelWarn, "store_damaged")
	PeerAiling     = ReplicaEvents.add(slog.LevelWarn, "peer_ailing")
)
