//go:build linux && chromium

package e2e

import (
	"context"
	"testing"
)

// TestPage uses the page in one Chromium, which can reach nothing but loopback.
func TestPage(t *testing.T) {
	if !sealed(t, "chromium") {
		return
	}
	browser := startBrowser(t)
	for name, test := range map[string]func(context.Context, *testing.T){
		"conversation": conversationAcrossAKilledMain,
		"offline":      offline,
		"windows":      manyWindows,
		"reading":      anchorsArtAndMutes,
		"lists":        listsUnreadAndSearch,
		"markup":       markupStaysText,
		"signing in":   signingIn,
		"moderation":   invitesSettingsAndModeration,
		"every screen": everyScreen,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(browser, t)
		})
	}
}
