package storage

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"

	"kairan/board"
	"kairan/storage/durable"
)

const (
	formatVersion = 3

	// versionLine opens the format file in every version.
	versionLine = "kairan store %d\n"
	idLine      = "id %x %08x\n"

	// draftFile is the format file of a store that is still being created.
	draftFile = formatFile + ".new"
)

// Exists reports whether a store has been created in a directory.
func Exists(dir string) bool { return present(filepath.Join(dir, formatFile)) }

func readFormat(dir string) (board.StoreID, error) {
	path := filepath.Join(dir, formatFile)
	file, err := os.Open(path)
	if err != nil {
		return board.StoreID{}, err
	}
	defer file.Close()

	var version int
	if _, err := fmt.Fscanf(file, versionLine, &version); err != nil || version < 1 {
		return board.StoreID{}, damaged(path, "it names no version")
	}
	if version > formatVersion {
		return board.StoreID{}, tooNew("the store in "+dir, version, formatVersion)
	}
	if version < formatVersion {
		return board.StoreID{}, board.Errorf(board.ErrVersion, "the store in %s has version %d, which no release reads", dir, version).
			WithHint("use the build that wrote it, or start anew in another home with `--home DIR`")
	}
	var id []byte
	var checksum uint32
	if _, err := fmt.Fscanf(file, idLine, &id, &checksum); err != nil ||
		len(id) != len(board.StoreID{}) || checksum != crc32.Checksum(id, castagnoli) {
		return board.StoreID{}, damaged(path, "the store's ID fails its checksum")
	}
	return board.StoreID(id), nil
}

// create makes an empty store. The format file gets its name last, so a store
// that has one and lacks anything else is damaged, not unfinished.
func create(dir string) error {
	draft, logPath, treePath := filepath.Join(dir, draftFile), filepath.Join(dir, logDir), firstGeneration.dir(dir)
	if !present(draft) && (present(logPath) || present(treePath)) {
		return absent(filepath.Join(dir, formatFile))
	}
	id := board.Random[board.StoreID]()
	format := fmt.Appendf(nil, versionLine+idLine, formatVersion, id[:], crc32.Checksum(id[:], castagnoli))
	if err := durable.WriteFile(draft, format); err != nil {
		return err
	}
	if err := errors.Join(createLog(logPath), createTree(treePath), firstGeneration.save(dir)); err != nil {
		return err
	}
	if err := atomic.ReplaceFile(draft, filepath.Join(dir, formatFile)); err != nil {
		return err
	}
	return durable.SyncDir(dir)
}

func damaged(path, reason string, args ...any) error {
	return board.Errorf(board.ErrDamaged, "%s is damaged: %s", path, fmt.Sprintf(reason, args...)).
		WithHint("restore the home from a backup; a peer that is not a manager can instead " +
			"move its store directory away, and copy its threads again from its group")
}

func unwritable(dir string, err error) error {
	return board.Errorf(board.ErrInternal, "writing to %s: %v", dir, err).WithHint("check the disk, then restart the peer")
}

func tooNew(what string, version, known int) error {
	return board.Errorf(board.ErrVersion, "%s has version %d, and this release reads up to version %d", what, version, known).
		WithHint("upgrade kairan")
}
