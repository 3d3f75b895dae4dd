package board

import (
	"strconv"
	"strings"

	"kairan/board/boardpb"
)

// Rules are the settings that a group enforces. They travel in its roster, so
// all members hold the same ones.
type Rules struct {
	MaxPosts uint32 // posts in a thread
	Rate     uint32 // posts and threads a minute per author; 0 lifts it
}

// Settings are the owner's choices for a network.
type Settings struct {
	Replicas     uint32 // volunteers in a group
	GroupThreads uint32 // threads in a group before new ones start another
	Rules
}

// DefaultSettings are those of a new network.
func DefaultSettings() Settings {
	return Settings{Replicas: 3, GroupThreads: 100, Rules: Rules{MaxPosts: 1000, Rate: 3000}}
}

// MaxPosts is the highest value of the max-posts setting.
const MaxPosts = 10_000

// A Setting describes one key of `kairan admin set`.
type Setting struct {
	Key      string
	Meaning  string
	Min, Max uint32
	field    func(*Settings) *uint32
}

// AllSettings lists the settings.
func AllSettings() []Setting {
	return []Setting{
		{"replicas", "volunteers in a group", 2, 9, func(s *Settings) *uint32 { return &s.Replicas }},
		{"group-threads", "threads in a group before new ones start another", 1, 1_000_000, func(s *Settings) *uint32 { return &s.GroupThreads }},
		{"max-posts", "posts in a thread", 1, MaxPosts, func(s *Settings) *uint32 { return &s.MaxPosts }},
		{"rate", "posts and threads a minute per author; 0 lifts it", 0, 1_000_000, func(s *Settings) *uint32 { return &s.Rate }},
	}
}

// Value returns what the setting is in the given settings.
func (s Setting) Value(settings Settings) string { return strconv.Itoa(int(*s.field(&settings))) }

// With returns the settings with one key changed.
func (s Settings) With(key, value string) (Settings, error) {
	var keys []string
	for _, setting := range AllSettings() {
		if setting.Key != key {
			keys = append(keys, setting.Key)
			continue
		}
		number, err := strconv.ParseUint(value, 10, 32)
		if err != nil || uint32(number) < setting.Min || uint32(number) > setting.Max {
			return s, Errorf(ErrInvalid, "%s cannot be %.40q", key, value).
				WithHint("give a whole number from %d to %d", setting.Min, setting.Max)
		}
		*setting.field(&s) = uint32(number)
		return s, nil
	}
	return s, Errorf(ErrNotFound, "there is no setting %.40q", key).WithHint("the settings are %s", strings.Join(keys, ", "))
}

// Proto returns the settings' protobuf form.
func (s Settings) Proto() *boardpb.Settings {
	return &boardpb.Settings{Replicas: s.Replicas, GroupThreads: s.GroupThreads, Rules: s.proto()}
}

// SettingsFrom is the inverse of [Settings.Proto].
func SettingsFrom(record *boardpb.Settings) Settings {
	return Settings{Replicas: record.GetReplicas(), GroupThreads: record.GetGroupThreads(), Rules: rulesFrom(record.GetRules())}
}

func (r Rules) proto() *boardpb.Rules { return &boardpb.Rules{MaxPosts: r.MaxPosts, Rate: r.Rate} }

func rulesFrom(record *boardpb.Rules) Rules {
	return Rules{MaxPosts: record.GetMaxPosts(), Rate: record.GetRate()}
}
