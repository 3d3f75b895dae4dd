package board

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachKeyChangesItsOwnSetting(t *testing.T) {
	var settings Settings
	changes := map[string]string{
		"replicas": "5", "group-threads": "6", "max-posts": "7", "rate": "8", "election": "ring", "recover-after": "90m",
		"concurrency": "optimistic", "split-load": "9", "merge-after": "10s",
	}
	require.Len(t, AllSettings(), len(changes))
	for key, value := range changes {
		var err error
		settings, err = settings.With(key, value)
		require.NoError(t, err)
	}
	want := Settings{
		Replicas: 5, GroupThreads: 6, RecoverAfter: 90 * time.Minute, Concurrency: Optimistic, SplitLoad: 9, MergeAfter: 10 * time.Second,
		Rules: Rules{MaxPosts: 7, Rate: 8, Election: RingElection},
	}
	assert.Equal(t, want, settings)
	assert.Equal(t, settings, SettingsFrom(settings.Proto()))
}

func TestSettingsKeepToTheirRanges(t *testing.T) {
	defaults := DefaultSettings()
	ranges := map[string]struct{ within, beyond []string }{
		"replicas":      {[]string{"2", "9"}, []string{"1", "10"}},
		"group-threads": {[]string{"1", "1000000"}, []string{"0", "1000001"}},
		"max-posts":     {[]string{"1", "10000"}, []string{"0", "10001"}},
		"rate":          {[]string{"0", "1000000"}, []string{"-1", "1000001"}},
		"election":      {[]string{"bully", "ring"}, []string{"Ring", "1"}},
		"concurrency":   {[]string{"locking", "timestamp", "optimistic"}, []string{"none", "2"}},
		"split-load":    {[]string{"0", "1000000"}, []string{"-1", "1000001"}},
		"merge-after":   {[]string{"5s", "8760h"}, []string{"4s", "8761h", "60"}},
		"recover-after": {[]string{"10s", "1m10s", "10m", "1h30m", "8760h"}, []string{"9s", "8761h", "-24h", "24"}},
	}
	for _, setting := range AllSettings() {
		t.Run(setting.Key, func(t *testing.T) {
			require.Contains(t, ranges, setting.Key)
			for _, value := range append(ranges[setting.Key].within, setting.Value(defaults)) {
				changed, err := defaults.With(setting.Key, value)
				require.NoError(t, err)
				assert.Equal(t, value, setting.Value(changed))
			}
			for _, value := range append(ranges[setting.Key].beyond, "", "three", "3.0", "4294967299") {
				unchanged, err := defaults.With(setting.Key, value)
				assertRefused(t, err, setting.Key+" cannot be")
				assert.Equal(t, defaults, unchanged)
			}
		})
	}
}

func TestAPeriodMayBeInDays(t *testing.T) {
	settings, err := DefaultSettings().With("recover-after", "2d")
	require.NoError(t, err)
	assert.Equal(t, 48*time.Hour, settings.RecoverAfter)
}

func TestOneVolunteerIsNeverAGroup(t *testing.T) {
	_, err := DefaultSettings().With("replicas", "1")
	assertRefused(t, err, "replicas cannot be")
}

func TestUnknownSettingListsTheOthers(t *testing.T) {
	_, err := DefaultSettings().With("replica", "3")
	require.ErrorIs(t, err, ErrNotFound)
	for _, setting := range AllSettings() {
		assert.Contains(t, Explain(err).Hint, setting.Key)
	}
}
