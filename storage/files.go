package storage

import (
	"errors"
	"io/fs"
	"os"
)

func present(path string) bool {
	_, err := os.Lstat(path)
	return !missing(err)
}

func missing(err error) bool { return errors.Is(err, fs.ErrNotExist) }

func absent(path string) error { return damaged(path, "it is missing") }

// openNeeded opens for reading a file without which the store is damaged.
func openNeeded(path string) (*os.File, error) {
	file, err := os.Open(path)
	if missing(err) {
		return nil, absent(path)
	}
	return file, err
}

func syncFile(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0) // Windows flushes only what is open for writing
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
