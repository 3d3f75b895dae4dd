package cli

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"strings"
	"sync"

	"kairan/groups/peer"
)

// A peerLog makes each log entry one harmless line on stderr. It holds them
// back until it is opened, so that the peer's banner comes first.
type peerLog struct {
	*slog.Logger
	json bool

	mu     sync.Mutex
	held   []string
	opened bool
}

// peerLog reads --log and --log-level.
func (c *call) peerLog() (*peerLog, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(c.String("log-level"))) != nil {
		return nil, misuse("--log-level cannot be %.40q", c.String("log-level")).withHint("use debug, info, warn or error")
	}
	l := &peerLog{json: c.String("log") == "json"}
	switch {
	case l.json:
		l.Logger = slog.New(slog.NewJSONHandler(l, &slog.HandlerOptions{Level: level}))
		slog.SetDefault(l.Logger) // for the libraries that use package log
	case c.String("log") == "text":
		log.SetOutput(l)
		slog.SetLogLoggerLevel(level)
		l.Logger = slog.New(sentences{slog.Default().Handler()})
	default:
		return nil, misuse("--log cannot be %.40q", c.String("log")).withHint("use text or json")
	}
	return l, nil
}

func (l *peerLog) Write(entry []byte) (int, error) {
	line := strings.TrimSuffix(string(entry), "\n")
	if l.json {
		line = visibleJSON([]byte(line))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.opened {
		remark("%s", line)
	} else {
		l.held = append(l.held, line)
	}
	return len(entry), nil
}

func (l *peerLog) open() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, line := range l.held {
		remark("%s", line)
	}
	l.held, l.opened = nil, true
}

// remark is for what the command itself says while it runs, which must not break a JSON log.
func (l *peerLog) remark(format string, args ...any) {
	if !l.json {
		remark(format, args...)
	} else if text, warns := strings.CutPrefix(fmt.Sprintf(format, args...), "warning: "); warns {
		l.Warn(text)
	} else {
		l.Info(text)
	}
}

// sentences leaves out a note's attributes, which would only repeat its sentence.
type sentences struct{ slog.Handler }

func (s sentences) Handle(ctx context.Context, record slog.Record) error {
	for attr := range record.Attrs {
		if attr.Key == peer.EventKey {
			return s.Handler.Handle(ctx, slog.NewRecord(record.Time, record.Level, record.Message, record.PC))
		}
	}
	return s.Handler.Handle(ctx, record)
}
