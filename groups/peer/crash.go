package peer

import (
	"fmt"
	"os"

	"kairan/groups/wire"
)

// CrashFileVariable names an environment variable for tests of recovery. While
// the file that it names holds "send STEP" or "receive STEP", the first peer that
// is about to do that with a message of that [wire.Step] removes the file, and
// ends as abruptly as if it had been killed.
const CrashFileVariable = "KAIRAN_CRASH_FILE"

// CrashStatus is the exit status of a peer that has met its crash point.
const CrashStatus = 137

// A crashFile is the value of [CrashFileVariable].
type crashFile string

func (f crashFile) pass(act string, message *wire.Message) {
	if f == "" || message.Step() == "" {
		return
	}
	point, _ := os.ReadFile(string(f)) // without the file, no point is set
	if string(point) == fmt.Sprint(act, " ", message.Step()) && os.Remove(string(f)) == nil {
		os.Exit(CrashStatus)
	}
}
