package storage

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"kairan/storage/durable"
)

// generationFile names the tree in use, once the first has been replaced.
const generationFile = "GENERATION"

// A generation counts the times that a store has replaced its tree. Each has its
// own directory, since one cannot be renamed under an open Badger.
type generation uint64

func (g generation) dir(store string) string {
	if g == 0 {
		return filepath.Join(store, treeDir)
	}
	return filepath.Join(store, fmt.Sprintf("%s-%d", treeDir, g))
}

func (g generation) save(store string) error {
	return durable.WriteFile(filepath.Join(store, generationFile), fmt.Appendln(nil, g))
}

func readGeneration(store string) (generation, error) {
	path := filepath.Join(store, generationFile)
	content, err := os.ReadFile(path)
	if missing(err) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	number, err := strconv.ParseUint(strings.TrimSpace(string(content)), 10, 64)
	if err != nil {
		return 0, damaged(path, "it holds no number")
	}
	return generation(number), nil
}

// removeOtherTrees deletes replaced trees and unfinished copies.
func removeOtherTrees(store string, kept generation) error {
	entries, err := os.ReadDir(store)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(store, entry.Name())
		if name, _, _ := strings.Cut(entry.Name(), "-"); name != treeDir || path == kept.dir(store) {
			continue
		}
		if err := os.RemoveAll(path); err != nil {
			return err
		}
		if err := durable.SyncDir(store); err != nil {
			return err
		}
	}
	return nil
}
