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

// ListSetAside returns all that [SetAside] has kept of a store.
func ListSetAside(dir string) (kept []string, _ error) {
	dir = filepath.Clean(dir)
	siblings, err := os.ReadDir(filepath.Dir(dir))
	for _, sibling := range siblings {
		digits, isAside := strings.CutPrefix(sibling.Name(), filepath.Base(dir)+asideInfix)
		if _, err := strconv.ParseUint(digits, 10, 64); isAside && err == nil {
			kept = append(kept, filepath.Join(filepath.Dir(dir), sibling.Name()))
		}
	}
	return kept, err
}

// DiscardSetAside deletes them.
func DiscardSetAside(dir string) (removed []string, _ error) {
	kept, err := ListSetAside(dir)
	for i, path := range kept {
		if err := os.RemoveAll(path); err != nil {
			return kept[:i], err
		}
	}
	return kept, err
}
