package main

import (
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// timerSlack is how late the kernel may wake a peer's sleeping threads. At the
// usual 50 µs, the Go runtime's monitor thread interrupts a busy peer ten thousand
// times a second, which costs a fifth of its CPU. Input still wakes it at once.
const timerSlack = int(time.Millisecond)

// A thread inherits its slack, and the monitor starts before any code of ours,
// so a peer sets the slack and then starts over. Only init is sure to run on the
// main thread, whose other settings must outlive the exec. Should a step fail,
// the peer is merely slower.
func init() {
	if !runsPeer(os.Args[1:]) || hasSlack() {
		return
	}
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(timerSlack), 0, 0, 0)
	if self, err := os.Executable(); err == nil && hasSlack() { // a real-time process is given none
		_ = unix.Exec(self, os.Args, os.Environ())
	}
}

// runsPeer may take another command for one, which costs that a second start.
func runsPeer(words []string) bool {
	return slices.Contains(words, "peer") || (slices.Contains(words, "service") && slices.Contains(words, "run"))
}

func hasSlack() bool {
	slack, err := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0)
	return err == nil && slack >= timerSlack
}
