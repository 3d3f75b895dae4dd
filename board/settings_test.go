package board

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachKeyChangesItsOwnSetting(t *testing.T) {
	var settings Settings
	for key, value := range map[string]string{"replicas": "5", "group-threads": "6", "max-posts": "7", "rate": "8"} {
		var err error
		settings, err = settings.With(key, value)
		require.NoError(t, err)
	}
	assert.Equal(t, Settings{Replicas: 5, GroupThreads: 6, Rules: Rules{MaxPosts: 7, Rate: 8}}, settings)
	assert.Equal(t, settings, SettingsFrom(settings.Proto()))
}

func TestSettingsKeepToTheirRanges(t *testing.T) {
	defaults := DefaultSettings()
	for _, setting := range AllSettings() {
		t.Run(setting.Key, func(t *testing.T) {
			least, most := int(setting.Min), int(setting.Max)
			for _, value := range []string{fmt.Sprint(least), fmt.Sprint(most), setting.Value(defaults)} {
				changed, err := defaults.With(setting.Key, value)
				require.NoError(t, err)
				assert.Equal(t, value, setting.Value(changed))
			}
			for _, value := range []string{fmt.Sprint(least - 1), fmt.Sprint(most + 1), "", "three", "3.0", "4294967299"} {
				unchanged, err := defaults.With(setting.Key, value)
				assertRefused(t, err, setting.Key+" cannot be")
				assert.Equal(t, defaults, unchanged)
			}
		})
	}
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
