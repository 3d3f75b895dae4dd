package storage

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"kairan/storage/durable"
)

// asideInfix comes between a store's name and the number of a copy set aside.
const asideInfix = ".damaged-"

// SetAside renames a store that is not open to a fresh name beside it, such as
// store.damaged-1, so that [Open] makes a new one.
func SetAside(dir string) (kept string, err error) {
	dir = filepath.Clean(dir)
	// The lock is only tried, since Windows renames no directory with an open file.
	lock, err := lockDir(dir)
	if err != nil {
		return "", err
	}
	if err := lock.Close(); err != nil {
		return "", err
	}
	for number := 1; kept == "" || present(kept); number++ {
		kept = dir + asideInfix + strconv.Itoa(number)
	}
	if err := os.Rename(dir, kept); err != nil {
		return "", err
	}
	return kept, durable.SyncDir(filepath.Dir(dir))
}

// DiscardSetAside deletes all that [SetAside] has kept of a store.
func DiscardSetAside(dir string) (removed []string, err error) {
	dir = filepath.Clean(dir)
	siblings, err := os.ReadDir(filepath.Dir(dir))
	if err != nil {
		return nil, err
	}
	for _, sibling := range siblings {
		digits, isAside := strings.CutPrefix(sibling.Name(), filepath.Base(dir)+asideInfix)
		if _, err := strconv.ParseUint(digits, 10, 64); !isAside || err != nil {
			continue
		}
		path := filepath.Join(filepath.Dir(dir), sibling.Name())
		if err := os.RemoveAll(path); err != nil {
			return removed, err
		}
		removed = append(removed, path)
	}
	return removed, nil
}
