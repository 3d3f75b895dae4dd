package backup

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/zstd"
	"github.com/natefinch/atomic"

	"kairan/board"
	"kairan/storage/durable"
)

// Save writes a backup and reads it back, and only then gives it its name. It
// replaces nothing but an earlier backup of the same network.
func Save(ctx context.Context, path string, manifest Manifest, source Source, progress Progress) (Summary, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := checkReplaceable(path, manifest.NetworkID()); err != nil {
		return Summary{}, err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".partial-") // which only its owner can read
	if err != nil {
		return Summary{}, cannotWrite(path, err)
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	if err := write(draft, manifest, watch(ctx, source, Copying, progress)); err != nil {
		return Summary{}, cannotWrite(path, err)
	}
	if err := errors.Join(draft.Sync(), draft.Close()); err != nil {
		return Summary{}, cannotWrite(path, err)
	}
	written, err := Open(ctx, draft.Name(), progress)
	if errors.Is(err, board.ErrDamaged) {
		return Summary{}, board.Errorf(board.ErrDamaged, "the backup did not read back as it was written: %v", err).WithHint("try another disk")
	} else if err != nil {
		return Summary{}, err
	}
	if err := errors.Join(written.Close(), atomic.ReplaceFile(draft.Name(), path)); err != nil {
		return Summary{}, cannotWrite(path, err)
	}
	return written.Summary, durable.SyncDir(filepath.Dir(path))
}

// cannotWrite explains a failure of the file, and leaves any other as it is.
func cannotWrite(path string, err error) error {
	if failure, ok := err.(*fs.PathError); ok { //nolint:errorlint // one that is wrapped is the source's
		return board.Errorf(board.ErrInvalid, "cannot write %s: %v", path, failure.Err).
			WithHint("name a file in a directory that exists, is yours to write in, and has room")
	}
	return err
}

func checkReplaceable(path string, network board.NetworkID) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return cannotWrite(path, err)
	case info.Mode().IsRegular() && info.Size() == 0:
		return nil
	}
	// Even a damaged one may hold the last copy of some other network's keys.
	old, err := openEnvelope(path)
	if err == nil {
		defer old.Close()
		if old.NetworkID() == network {
			return nil
		}
		err = board.Errorf(board.ErrExists, "%s is a backup of another network, %q", path, old.Network)
	}
	return board.Errorf(board.ErrExists, "%v, so it is left as it is", err).WithHint("name another file, or remove that one first")
}

func write(file io.Writer, manifest Manifest, source Source) error {
	encoded, err := json.Marshal(manifest)
	if err != nil {
		return err
	}
	return envelop(file, func(stream io.Writer) error {
		frame := appendField(nil, encoded)
		if _, err := stream.Write(frame); err != nil {
			return err
		}
		var seen tally
		err := source(func(e Entry) error {
			if err := seen.add(e); err != nil {
				return board.Errorf(board.ErrInternal, "the stores cannot be backed up: %v", err)
			}
			frame = appendField(appendField(append(frame[:0], byte(e.Store)), e.Key), e.Value)
			_, err := stream.Write(frame)
			return err
		})
		if err == nil {
			_, err = stream.Write([]byte{byte(endMark)})
		}
		return err
	})
}

func appendField(frame, field []byte) []byte {
	return append(binary.AppendUvarint(frame, uint64(len(field))), field...)
}

// envelop compresses what fill writes, and puts the head and the tail around it.
func envelop(file io.Writer, fill func(stream io.Writer) error) error {
	checksum := sha256.New()
	summed := io.MultiWriter(file, checksum)
	if _, err := summed.Write(binary.BigEndian.AppendUint16([]byte(opening), version)); err != nil {
		return err
	}
	// One core is enough, and leaves the others to the peer.
	stream, err := zstd.NewWriter(summed, zstd.WithWindowSize(windowBytes), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return err
	}
	if err := fill(stream); err != nil {
		return err
	}
	if err := stream.Close(); err != nil {
		return err
	}
	if _, err := io.WriteString(summed, closing); err != nil {
		return err
	}
	_, err = file.Write(checksum.Sum(nil))
	return err
}
