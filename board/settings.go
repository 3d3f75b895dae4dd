package board

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"kairan/board/boardpb"
)

// An Election is the algorithm by which a group nominates a new main.
type Election uint32

// The elections.
const (
	BullyElection Election = iota
	RingElection
)

// A Concurrency is how transactions keep out of one another's way.
type Concurrency uint32

// The concurrency controls.
const (
	Locking Concurrency = iota
	Timestamp
	Optimistic
)

// Rules are the settings that a group enforces. They travel in its roster, so
// all members hold the same ones.
type Rules struct {
	MaxPosts uint32 // posts in a thread
	Rate     uint32 // posts and threads a minute per author; 0 lifts it
	Election Election
}

// Settings are the owner's choices for a network.
type Settings struct {
	Replicas     uint32        // volunteers in a group
	GroupThreads uint32        // threads in a group before new ones start another
	RecoverAfter time.Duration // how long a group may be silent before it is closed
	Concurrency  Concurrency
	SplitLoad    uint32        // requests a second at which a group is split; 0 for never
	MergeAfter   time.Duration // how long its halves must be calm to be merged again
	Rules
}

// DefaultSettings are those of a new network.
func DefaultSettings() Settings {
	return Settings{
		Replicas: 3, GroupThreads: 100, RecoverAfter: 24 * time.Hour, SplitLoad: 1000, MergeAfter: time.Minute,
		Rules: Rules{MaxPosts: 1000, Rate: 3000},
	}
}

// MaxPosts is the highest value of the max-posts setting.
const MaxPosts = 10_000

// A Setting describes one key of `kairan admin set`.
type Setting struct {
	Key     string
	Meaning string
	Takes   string // the values allowed, in words
	get     func(Settings) string
	set     func(*Settings, string) (ok bool)
}

// AllSettings lists the settings.
func AllSettings() []Setting {
	return []Setting{
		count("replicas", "volunteers in a group", 2, 9, func(s *Settings) *uint32 { return &s.Replicas }),
		count("group-threads", "threads in a group before new ones start another", 1, 1_000_000, func(s *Settings) *uint32 { return &s.GroupThreads }),
		count("max-posts", "posts in a thread", 1, MaxPosts, func(s *Settings) *uint32 { return &s.MaxPosts }),
		count("rate", "posts and threads a minute per author; 0 lifts it", 0, 1_000_000, func(s *Settings) *uint32 { return &s.Rate }),
		choice("election", "how a group nominates a new main", []string{"bully", "ring"}, func(s *Settings) *Election { return &s.Election }),
		choice("concurrency", "how transactions keep out of one another's way", []string{"locking", "timestamp", "optimistic"},
			func(s *Settings) *Concurrency { return &s.Concurrency }),
		count("split-load", "requests a second at which a group is split; 0 stops splitting and merging", 0, 1_000_000, func(s *Settings) *uint32 { return &s.SplitLoad }),
		period("merge-after", "how long the halves of a split must be calm to be merged again", 5*time.Second, 8760*time.Hour,
			func(s *Settings) *time.Duration { return &s.MergeAfter }),
		period("recover-after", "how long a group may be silent before its threads are continued elsewhere", 10*time.Second, 8760*time.Hour,
			func(s *Settings) *time.Duration { return &s.RecoverAfter }),
	}
}

func count(key, meaning string, least, most uint32, field func(*Settings) *uint32) Setting {
	return Setting{
		Key: key, Meaning: meaning, Takes: fmt.Sprintf("a whole number from %d to %d", least, most),
		get: func(s Settings) string { return fmt.Sprint(*field(&s)) },
		set: func(s *Settings, text string) bool {
			number, err := strconv.ParseUint(text, 10, 32)
			*field(s) = uint32(number)
			return err == nil && uint32(number) >= least && uint32(number) <= most
		},
	}
}

func choice[T ~uint32](key, meaning string, names []string, field func(*Settings) *T) Setting {
	return Setting{
		Key: key, Meaning: meaning, Takes: strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1],
		get: func(s Settings) string { return names[min(int(*field(&s)), len(names)-1)] },
		set: func(s *Settings, text string) bool {
			at := slices.Index(names, text)
			*field(s) = T(at)
			return at >= 0
		},
	}
}

func period(key, meaning string, least, most time.Duration, field func(*Settings) *time.Duration) Setting {
	// A time.Duration writes a day as 24h0m0s.
	short := strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace
	return Setting{
		Key: key, Meaning: meaning, Takes: short(fmt.Sprintf("a time such as 90m or 2d, from %s to %s", least, most)),
		get: func(s Settings) string { return short(field(&s).String()) },
		set: func(s *Settings, text string) bool {
			length, err := ParseDuration(text)
			*field(s) = length.Truncate(time.Second)
			return err == nil && length >= least && length <= most
		},
	}
}

// Value returns what the setting is in the given settings.
func (s Setting) Value(settings Settings) string { return s.get(settings) }

// With returns the settings with one key changed.
func (s Settings) With(key, value string) (Settings, error) {
	var keys []string
	for _, setting := range AllSettings() {
		if setting.Key != key {
			keys = append(keys, setting.Key)
			continue
		}
		if changed := s; setting.set(&changed, value) {
			return changed, nil
		}
		return s, Errorf(ErrInvalid, "%s cannot be %.40q", key, value).WithHint("give %s", setting.Takes)
	}
	return s, Errorf(ErrNotFound, "there is no setting %.40q", key).WithHint("the settings are %s", strings.Join(keys, ", "))
}

// Proto returns the settings' protobuf form.
func (s Settings) Proto() *boardpb.Settings {
	return &boardpb.Settings{
		Replicas:      s.Replicas,
		GroupThreads:  s.GroupThreads,
		RecoverAfterS: uint32(s.RecoverAfter / time.Second),
		Concurrency:   uint32(s.Concurrency),
		SplitLoad:     s.SplitLoad,
		MergeAfterS:   uint32(s.MergeAfter / time.Second),
		Rules:         s.proto(),
	}
}

// SettingsFrom is the inverse of [Settings.Proto].
func SettingsFrom(record *boardpb.Settings) Settings {
	return Settings{
		Replicas:     record.GetReplicas(),
		GroupThreads: record.GetGroupThreads(),
		RecoverAfter: time.Duration(record.GetRecoverAfterS()) * time.Second,
		Concurrency:  Concurrency(record.GetConcurrency()),
		SplitLoad:    record.GetSplitLoad(),
		MergeAfter:   time.Duration(record.GetMergeAfterS()) * time.Second,
		Rules:        rulesFrom(record.GetRules()),
	}
}

func (r Rules) proto() *boardpb.Rules {
	return &boardpb.Rules{MaxPosts: r.MaxPosts, Rate: r.Rate, Election: uint32(r.Election)}
}

func rulesFrom(record *boardpb.Rules) Rules {
	return Rules{MaxPosts: record.GetMaxPosts(), Rate: record.GetRate(), Election: Election(record.GetElection())}
}
