package storage

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"

	"kairan/storage/durable"
)

// badgerOptions suit a laptop. Tables are not compressed, so they are read in
// place from the system's page cache and need no cache of Badger's.
func badgerOptions(dir string, log *slog.Logger) badger.Options {
	return badger.DefaultOptions(dir).
		WithLogger(badgerLogger{log}).
		WithMetricsEnabled(false).
		WithDetectConflicts(false).
		WithMemTableSize(8 << 20). // the least whose transactions take a MaxValue
		WithNumMemtables(2).
		WithNumCompactors(2).
		WithValueThreshold(MaxValue + 1).
		WithValueLogFileSize(MaxValue + 1).
		WithCompression(options.None).
		WithBlockCacheSize(0).
		WithChecksumVerificationMode(options.OnBlockRead)
}

// createTree starts afresh, since a crash may have interrupted it before.
func createTree(dir string, log *slog.Logger) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := durable.MakeDir(dir); err != nil {
		return err
	}
	db, err := badger.OpenManaged(badgerOptions(dir, log))
	if err != nil {
		return fmt.Errorf("creating %s: %w", dir, err)
	}
	return db.Close()
}

// removeScratch deletes the files that Badger makes again by itself. A crash
// can leave its logs empty or with holes, and ours has all that they had; the
// value log and the registry of encryption keys are never used.
func removeScratch(dir string) error {
	scratch := []string{".mem", ".vlog", "DISCARD", badger.KeyRegistryFileName}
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

// badgerLogger passes on Badger's warnings and errors.
type badgerLogger struct{ log *slog.Logger }

func (l badgerLogger) Errorf(format string, args ...any) {
	l.log.Error("storage", "badger", strings.TrimSpace(fmt.Sprintf(format, args...)))
}

func (l badgerLogger) Warningf(format string, args ...any) {
	l.log.Warn("storage", "badger", strings.TrimSpace(fmt.Sprintf(format, args...)))
}

func (badgerLogger) Infof(string, ...any)  {}
func (badgerLogger) Debugf(string, ...any) {}
