//go:build mutants

package mutants

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kairan/groups/sim"
)

const seeds = "3000"

// An edit replaces the one occurrence of some source text in a file under groups.
type edit struct{ file, sound, broken string }

var bugs = map[string][]edit{
	// The manager acts on what a main said of an older epoch.
	"no compare-and-set": {
		{"manager/census.go", "board.Epoch(holding.GetEpoch()) == roster.Epoch", "holding.GetEpoch() == uint64(roster.Epoch) || holding.GetState() == wire.Holding_STATE_OPENED"},
	},
	"a title left in the decision that placed it": {
		{"replica/redaction.go", "range t.placed {", "range t.placed[:0] {"},
	},
	"no fencing of traffic": {
		{"replica/member.go", "board.Epoch(ring.GetEpoch()) != m.roster.Epoch", "board.Epoch(ring.GetEpoch()) > m.roster.Epoch"},
	},
	"no fencing of rosters": {
		{"replica/replica.go", "roster.Epoch <= m.roster.Epoch", "roster.Epoch == m.roster.Epoch"},
	},
	"a restarted main carrying on": {
		{"replica/member.go", "return restarted{} })", "return openEpoch(m) })"},
	},
	"stamping before the sync": {
		{"replica/sub.go", "min(s.vouched.seq, s.matched, s.saved())", "min(s.vouched.seq, s.matched)"},
	},
	"cutting back to the last known confirmation": {
		{"replica/member.go", "m.role = newSub(m)", "m.cut(m.confirmed); m.role = newSub(m)"},
	},
	"a joiner counted as full": {
		{"manager/draft.go", "member.Joining = true", "member.Joining = false"},
	},
	"a wiped store counted as full": {
		{"../board/roster.go", "place >= 0 && r.Members[place].Store == store", "place >= 0"},
	},
	"duplicates remembered only in memory": {
		{"replica/duplicates.go", "if head.Count == 0 {", "if head.Count >= 0 {"},
	},
	"a retry answered before confirmation": {
		{"replica/duplicates.go", "return s, true, nil", "return slot{head: s.head}, true, nil"},
	},
	"a vote that does not recheck what was read": {
		{"../coord/txn/participant.go", "item.Read && !bytes.Equal(old, item.Value)", "item.Read && !bytes.Equal(old, old)"},
	},
	"a post that does not wait for a transaction": {
		{"replica/site.go", "return s.participant.Idle() ||", "return true ||"},
	},
	"a vote sent before the ring has it": {
		{"replica/site.go", "heldBack{s.tip().seq, message}", "heldBack{0, message}"},
	},
	"a decision sent before it is saved": {
		{"manager/coordinating.go", "m.tell(roster.Main(), message)", "m.Send(roster.Main(), message)"},
	},
	"a target that votes before it has every post": {
		{"replica/site.go", "if err != nil || !effect.New.GetHeld() {", "if err != nil || !effect.Old.GetHeld() {"},
	},
	"confirming before the main's own sync": {
		{"replica/journal.go", "for seq = min(seq, j.saved()); j.base.seq < seq; {", "for seq = min(seq, j.tip().seq); j.base.seq < seq; {"},
		{"replica/lead.go", "min(l.stamped, l.saved())", "l.stamped"},
	},
}

// sceneBugs are too rare for a storm to meet soon. Each has a scene that is about it.
var sceneBugs = map[string]struct {
	scene string
	edit
}{
	"a restored manager that does not wait for every member": {
		"TestARestoredManagerWaits", edit{"manager/restore.go", "if len(m.unheard(roster)) == 0 {", "if len(m.unheard(roster)) < len(roster.Members) {"},
	},
	"a page cache that outlives a deletion": {
		"TestTheNextReadOfAnyCopy", edit{"replica/pages.go", ", revision: page.GetRevision()", ""},
	},
	"a Raft log that keeps a deleted title": {
		"TestDeletionsFollowThreads", edit{"cabinet/minutes.go", "case m.titled:", "case false:"},
	},
	"a closed group that keeps its votes": {
		"TestAClosedGroupsCopies", edit{"replica/redaction.go", "!m.roster.Closed || v.record == nil", "true"},
	},
	"a purge that reaches past an unban": {
		"TestAPurgeReaches", edit{"docket.go", "return purge.Until.Add(time.Millisecond)", "return now"},
	},
	"a hollow post taken on one member's word": {
		"TestCopiersTakeNoGap", edit{"replica/hollows.go", "believed = min(believed, i)", "_ = i"},
	},
	"a roster taken from a removed manager": {
		"TestARemovedManagerCan", edit{"replica/replica.go", " && r.atlas.mandate.Has(seal.Sealer())", ""},
	},
	"a forgotten commit taken for an abort": {
		"TestAForgottenCommit", edit{"manager/orphans.go", "if o.committed {", "if false {"},
	},
	"a leader that answers without a majority": {
		"TestALeaderThatHasSlept", edit{"cabinet/office.go", "if errors.Is(answer.Response.Err(), board.ErrBusy) {", "if true || errors.Is(nil, nil) {"},
	},
	"a deposed leader that aborts its successor's transactions": {
		"TestADeposedLeader", edit{"manager/coordinating.go", "case message.ID.Life() <= m.life:", "default:"},
	},
}

func TestTheScenesCatch(t *testing.T) {
	for name, bug := range sceneBugs {
		t.Run(name, func(t *testing.T) {
			scene := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-overlay", plant(t, []edit{bug.edit}), "..", "-run", bug.scene)
			output, _ := scene.CombinedOutput() // it fails too if it does not compile
			require.Contains(t, string(output), "--- FAIL: "+bug.scene)
		})
	}
}

var verdict = regexp.MustCompile(`at [0-9.]+s: .*\n.*replay it with: .* -seed ([0-9]+)`)

func TestTheSimulatorCatches(t *testing.T) {
	for name, edits := range bugs {
		t.Run(name, func(t *testing.T) {
			storms := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-overlay", plant(t, edits), "..", "-run", "TestStorms", "-seeds", seeds)
			output, err := storms.CombinedOutput()
			require.Error(t, err, "the bug survived %s seeds", seeds)
			require.Regexp(t, verdict, string(output), "the run failed, but not by finding the bug")
			found := verdict.FindStringSubmatch(string(output))
			seed, err := strconv.ParseUint(found[1], 10, 64)
			require.NoError(t, err)
			require.NoError(t, sim.Run(seed, nil), "that storm fails without the bug too")
			t.Log(found[0])
		})
	}
}

// plant writes the edited files elsewhere, and returns the overlay that names them.
func plant(t *testing.T, edits []edit) string {
	dir, replacements := t.TempDir(), map[string]string{}
	for _, e := range edits {
		original, err := filepath.Abs(filepath.Join("..", "..", e.file))
		require.NoError(t, err)
		current := original
		if edited, ok := replacements[original]; ok {
			current = edited
		}
		source, err := os.ReadFile(current)
		require.NoError(t, err)
		require.Equal(t, 1, strings.Count(string(source), e.sound), "%s no longer has %q exactly once", e.file, e.sound)
		replacements[original] = filepath.Join(dir, filepath.Base(e.file))
		require.NoError(t, os.WriteFile(replacements[original], []byte(strings.Replace(string(source), e.sound, e.broken, 1)), 0o600))
	}
	overlay, err := json.Marshal(struct{ Replace map[string]string }{replacements})
	require.NoError(t, err)
	path := filepath.Join(dir, "overlay.json")
	require.NoError(t, os.WriteFile(path, overlay, 0o600))
	return path
}
