package home

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"kairan/board"
	"kairan/storage/durable"
)

// readText reads a file that an editor may have saved with a byte order mark.
func (h Home) readText(name string) ([]byte, error) {
	content, err := os.ReadFile(h.path(name))
	if err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return text, err
}

// readTextFrom does the same for a stream, of which it takes at most limit bytes.
func readTextFrom(source io.Reader, limit int64) ([]byte, error) {
	return io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), limit))
}

// readSecret also takes away any access that others have to the file, since
// archives and copies often lose a file's mode.
func (h Home) readSecret(name string) ([]byte, error) {
	const ownerOnly = 0o700
	text, err := h.readText(name)
	if err != nil {
		return nil, err
	}
	path := h.path(name)
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if mode := info.Mode().Perm(); mode&^ownerOnly != 0 && os.Chmod(path, mode&ownerOnly) != nil {
		return nil, board.Errorf(board.ErrDenied, "%s is open to other users, and its mode cannot be changed", path).
			WithHint("make the file yours, with mode 600")
	}
	return text, nil
}

func (h Home) write(name string, content []byte) error {
	if err := durable.MakeDir(h.dir); err != nil {
		return err
	}
	return durable.WriteFile(h.path(name), content)
}

// writeOnce writes a file unless it exists. Of several that race, one writes.
func (h Home) writeOnce(name string, content []byte) error {
	// Lstat, because a link to a key on an absent disk must not be replaced.
	if _, err := os.Lstat(h.path(name)); !missing(err) {
		return err
	}
	return withLock(h.path(createLock), func() error {
		if _, err := os.Lstat(h.path(name)); !missing(err) {
			return err
		}
		return h.write(name, content)
	})
}

// remove deletes a file, if it exists.
func (h Home) remove(name string) error {
	if err := os.Remove(h.path(name)); !missing(err) {
		return err
	}
	return nil
}

func (h Home) damaged(name string, reason string) *board.Error {
	return board.Errorf(board.ErrDamaged, "%s is damaged: %s", h.path(name), reason).
		WithHint("restore the file from a backup of this home")
}

func missing(err error) bool { return errors.Is(err, fs.ErrNotExist) }
