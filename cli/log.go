package cli

import (
	"strings"
	"sync"
)

// A logWriter makes each log entry one harmless line on stderr. It holds them
// back until it is opened, so that the peer's banner comes first.
type logWriter struct {
	mu     sync.Mutex
	held   []string
	opened bool
}

func (w *logWriter) Write(entry []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if line := strings.TrimSuffix(string(entry), "\n"); w.opened {
		remark("%s", line)
	} else {
		w.held = append(w.held, line)
	}
	return len(entry), nil
}

func (w *logWriter) open() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, line := range w.held {
		remark("%s", line)
	}
	w.held, w.opened = nil, true
}
