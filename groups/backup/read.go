package backup

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/zstd"

	"kairan/board"
	"kairan/storage"
)

const (
	hintForeign = "name a file that `kairan admin backup FILE` made"
	hintDamaged = "copy it again from where it was made, or use another backup"
)

// A File is an open backup.
type File struct {
	Summary
	file *os.File
}

// Open reads and checks the whole of a backup. It fails with [board.ErrDamaged]
// if that is cut or altered, and with [board.ErrVersion] if it is too new.
func Open(ctx context.Context, path string, progress Progress) (*File, error) {
	f, err := openEnvelope(path)
	if err != nil {
		return nil, err
	}
	var seen tally
	err = f.Entries(ctx, Checking, progress)(func(e Entry) error { return f.damaged(seen.add(e)) })
	if err == nil && seen.Records == 0 {
		err = f.damaged(errors.New("it lacks the manager's records"))
	}
	if err != nil {
		_ = f.Close()
		return nil, err
	}
	f.Sizes = seen.Sizes
	return f, nil
}

// Close releases the file.
func (f *File) Close() error { return f.file.Close() }

// openEnvelope checks the checksum, and reads the manifest.
func openEnvelope(path string) (*File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, cannotRead(path, err)
	} else if !info.Mode().IsRegular() {
		return nil, board.Errorf(board.ErrInvalid, "%s is not a plain file", path).WithHint(hintForeign)
	}
	f := &File{Summary: Summary{FileBytes: info.Size()}}
	if f.file, err = os.Open(path); err != nil {
		return nil, cannotRead(path, err)
	}
	if err = f.checkEnvelope(); err == nil {
		err = f.unpack(f.readManifest)
	}
	if err != nil {
		_ = f.Close()
		return nil, err
	}
	return f, nil
}

func cannotRead(path string, err error) error {
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		err = failure.Err
	}
	return board.Errorf(board.ErrInvalid, "cannot read %s: %v", path, err).WithHint(hintForeign)
}

// damaged gives a reason its context. No reason is no error.
func (f *File) damaged(reason error) error {
	if reason == nil {
		return nil
	}
	return board.Errorf(board.ErrDamaged, "%s is damaged: %v", f.file.Name(), reason).WithHint(hintDamaged)
}

func (f *File) checkEnvelope() error {
	name := f.file.Name()
	head, tail := make([]byte, min(int64(headBytes), f.FileBytes)), make([]byte, min(int64(tailBytes), f.FileBytes))
	_, headErr := f.file.ReadAt(head, 0)
	_, tailErr := f.file.ReadAt(tail, f.FileBytes-int64(len(tail)))
	opens := strings.HasPrefix(opening, string(head[:min(len(head), len(opening))]))
	closes := bytes.HasPrefix(tail, []byte(closing))
	switch err := errors.Join(headErr, tailErr); {
	case err != nil:
		return cannotRead(name, err)
	case f.FileBytes == 0:
		return board.Errorf(board.ErrDamaged, "%s is empty", name).WithHint(hintDamaged)
	case !opens && !closes:
		return board.Errorf(board.ErrInvalid, "%s is not a Kairan backup", name).WithHint(hintForeign)
	case !closes || f.FileBytes < int64(headBytes+tailBytes):
		return board.Errorf(board.ErrDamaged, "%s is cut short, or its end is damaged", name).WithHint(hintDamaged)
	}
	checksum := sha256.New()
	if _, err := io.Copy(checksum, io.NewSectionReader(f.file, 0, f.FileBytes-sha256.Size)); err != nil {
		return cannotRead(name, err)
	}
	if !opens || !bytes.Equal(checksum.Sum(nil), tail[len(closing):]) {
		return f.damaged(errors.New("it does not match its checksum"))
	}
	if found := binary.BigEndian.Uint16(head[len(opening):]); found != version {
		return board.Errorf(board.ErrVersion, "%s is a backup of version %d, and this release reads version %d", name, found, version).
			WithHint("upgrade kairan")
	}
	return nil
}

// unpack hands read the stream from its start.
func (f *File) unpack(read func(*bufio.Reader) error) error {
	packed := io.NewSectionReader(f.file, int64(headBytes), f.FileBytes-int64(headBytes+tailBytes))
	stream, err := zstd.NewReader(bufio.NewReader(packed), zstd.WithDecoderMaxMemory(windowBytes), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer stream.Close()
	return read(bufio.NewReader(stream))
}

func (f *File) readManifest(stream *bufio.Reader) error {
	encoded, err := readField(stream, nil, maxManifestBytes)
	if err != nil {
		return f.damaged(err)
	}
	if json.Unmarshal(encoded, &f.Manifest) != nil { // the error could quote a key
		return f.damaged(errors.New("its manifest cannot be read"))
	}
	_, err = f.OpenMandate()
	return f.damaged(errors.Join(err, board.CheckNetworkName(f.Network)))
}

// Entries reads the stores once more.
func (f *File) Entries(ctx context.Context, stage Stage, progress Progress) Source {
	return watch(ctx, func(visit func(Entry) error) error {
		return f.unpack(func(stream *bufio.Reader) error { return f.readEntries(stream, visit) })
	}, stage, progress)
}

func (f *File) readEntries(stream *bufio.Reader, visit func(Entry) error) error {
	if _, err := readField(stream, nil, maxManifestBytes); err != nil {
		return f.damaged(err)
	}
	for e := (Entry{}); ; {
		if err := e.read(stream); err != nil {
			return f.damaged(err)
		}
		if e.Store == endMark {
			break
		}
		if err := visit(e); err != nil {
			return err
		}
	}
	// Only at its end does the stream check itself, which shows a change since Open.
	_, err := stream.ReadByte()
	switch {
	case err == nil:
		return f.damaged(errors.New("it goes on past its end"))
	case errors.Is(err, io.EOF):
		return nil
	default:
		return f.damaged(err)
	}
}

// read replaces the entry with the next, in the same memory.
func (e *Entry) read(stream *bufio.Reader) error {
	store, err := stream.ReadByte()
	if e.Store = Store(store); err != nil || e.Store == endMark {
		return err
	}
	if e.Key, err = readField(stream, e.Key, storage.MaxKey); err != nil {
		return err
	}
	e.Value, err = readField(stream, e.Value, storage.MaxValue)
	return err
}

func readField(stream *bufio.Reader, buffer []byte, limit uint64) ([]byte, error) {
	size, err := binary.ReadUvarint(stream)
	if err != nil {
		return nil, err
	} else if size > limit {
		return nil, fmt.Errorf("a field has %d bytes, and the limit is %d", size, limit)
	}
	buffer = slices.Grow(buffer[:0], int(size))[:size]
	_, err = io.ReadFull(stream, buffer)
	return buffer, err
}
