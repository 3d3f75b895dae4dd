// Package durable makes files and directories that are private to their owner
// and still there after a power cut.
package durable

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/natefinch/atomic"
)

// The modes of all that Kairan creates.
const (
	FileMode fs.FileMode = 0o600
	DirMode  fs.FileMode = 0o700
)

// WriteFile replaces a file in one step: a crash leaves the old content or the
// new. A new file has [FileMode] from the moment it exists.
func WriteFile(path string, content []byte) error {
	if err := atomic.WriteFile(path, bytes.NewReader(content)); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// MakeDir creates a directory and its parents. One that exists keeps its mode.
func MakeDir(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(dir, DirMode); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(filepath.Clean(dir)))
}

// SyncDir makes the names in a directory last.
func SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // it cannot flush a directory; NTFS journals names itself
	}
	opened, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(opened.Sync(), opened.Close())
}
