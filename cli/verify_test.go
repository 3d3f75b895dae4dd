package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"kairan/web/api"
)

func TestTheRemedyFitsTheFault(t *testing.T) {
	for verdicts, want := range map[[3]string]string{ // two members and the archive
		{"ok", "silent", "ok"}:         "get replaced",
		{"ok", "differs", "silent"}:    "a copy differs",
		{"ok", "silent", "silent"}:     "the manager does not answer",
		{"ok", "ok", "damaged"}:        "a manager's copy",
		{"silent", "silent", "ok"}:     "admin recover 4",
		{"silent", "silent", "silent"}: "no peer answers",
		{"ok", "behind", "ok"}:         "verify again",
	} {
		copies := []api.Copy{{Verdict: verdicts[0]}, {Verdict: verdicts[1]}, {Verdict: verdicts[2], Manager: true, Archive: true}}
		assert.Contains(t, remedy(api.Verification{Group: 4, Copies: copies}, false), want, verdicts)
	}
}

func TestTheRemedyCountsTheManagers(t *testing.T) {
	for verdicts, want := range map[[3]string]string{
		{"ok", "ok", "silent"}:     "the others carry on",
		{"ok", "silent", "silent"}: "2 of the 3 managers",
	} {
		copies := []api.Copy{{Verdict: "ok"}}
		for _, verdict := range verdicts {
			copies = append(copies, api.Copy{Verdict: verdict, Manager: true, Archive: true})
		}
		assert.Contains(t, remedy(api.Verification{Copies: copies}, false), want, verdicts)
	}
}
