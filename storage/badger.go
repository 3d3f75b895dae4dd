package storage

import (
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"

	"kairan/storage/durable"
)

const (
	levels = 2 // flushed memtables, and what a generation began with
	// memTableSize holds some 14,000 keys, which a start may have to replay.
	memTableSize = 2 << 20
	probeSuffix  = ".probe"
)

// badgerOptions suit a laptop. Tables are not compressed, so they are read in
// place from the system's page cache and need no cache of Badger's.
func badgerOptions(dir string, log badgerLogger) badger.Options {
	return badger.DefaultOptions(dir).
		WithLogger(log).
		WithBypassLockGuard(true). // the store has a lock of its own
		WithMetricsEnabled(false).
		WithDetectConflicts(false).
		WithMemTableSize(memTableSize).
		WithNumMemtables(1).
		WithMaxLevels(levels).
		WithNumCompactors(0).
		WithNumLevelZeroTablesStall(math.MaxInt).
		WithBaseTableSize(1 << 20). // keeps indexes small, which reads check
		WithValueThreshold(MaxKey). // so that no location goes to Badger's own value log
		WithValueLogFileSize(1 << 20).
		WithCompression(options.None).
		WithBlockCacheSize(0).
		WithChecksumVerificationMode(options.OnBlockRead)
}

// createTree starts afresh, since a crash may have interrupted it before.
func createTree(dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := durable.MakeDir(dir); err != nil {
		return err
	}
	return manifest{}.write(dir, checkpointFile)
}

// removeScratch deletes the files that Badger makes again by itself. A crash
// can leave its logs empty or with holes, and ours has all that they had; the
// value log and the registry of encryption keys are never used.
func removeScratch(dir string) error {
	scratch := []string{".mem", ".vlog", probeSuffix, "DISCARD", badger.KeyRegistryFileName}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if slices.ContainsFunc(scratch, func(suffix string) bool { return strings.HasSuffix(entry.Name(), suffix) }) {
			if err := os.Remove(filepath.Join(dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

// badgerLogger passes on Badger's warnings and errors, and applies the brake.
type badgerLogger struct {
	log   *slog.Logger
	brake *brake
}

func (l badgerLogger) Errorf(format string, args ...any) {
	l.log.Error("storage", "badger", strings.TrimSpace(fmt.Sprintf(format, args...)))
	if strings.HasPrefix(format, reflushingMessage) {
		l.brake.wait()
	}
}

func (l badgerLogger) Warningf(format string, args ...any) {
	l.log.Warn("storage", "badger", strings.TrimSpace(fmt.Sprintf(format, args...)))
}

func (badgerLogger) Infof(string, ...any) {}

func (badgerLogger) Debugf(string, ...any) {}
