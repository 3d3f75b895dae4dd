package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"kairan/board"
	"kairan/board/dat"
	"kairan/web/api"
)

// Several files keep the ring busy while some wait for their commits. A large one goes alone.
const (
	filesInFlight = 8
	bytesInFlight = 8 << 20
)

func importCommand() *cli.Command {
	return &cli.Command{
		Name:      "import",
		ArgsUsage: "FILE...",
		Usage:     "bring in 2channel logs",
		Description: `Each .dat or .dat.gz file becomes a thread, whole or not at all. A folder stands for
all such files in and below it. The key is the file's name, or else the first post's
time. Importing a log again adds only its new posts. Only the owner and moderators may.

Examples:
  kairan import 1231808850.dat
  kairan import logs/ --board archive
  kairan import old.dat --encoding euc-jp`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: boardFlag, Usage: "put the threads on `BOARD`", Value: string(board.General)},
			&cli.StringFlag{Name: "encoding", Usage: "read the files as `NAME`: cp932, euc-jp or utf-8 (default: detect it)"},
		},
		Action: action(importLogs),
	}
}

// An importer is one run of import.
type importer struct {
	*call
	board    board.Name
	encoding dat.Encoding

	left                  []logFile
	total, refused, added int
	told                  time.Time // when it last showed its progress
}

// A logFile is a path, and why it cannot be imported if that is known already.
type logFile struct {
	path string
	size int64
	err  error
}

func importLogs(c *call) (err error) {
	i := &importer{call: c, board: board.Name(c.String(boardFlag)), told: c.began}
	if i.encoding, err = dat.ParseEncoding(c.String("encoding")); err != nil {
		return misused(err)
	}
	if err := i.board.Check(); err != nil {
		return misused(err)
	}
	for _, path := range c.Args().Slice() {
		i.left = append(i.left, findLogs(path)...)
	}
	i.total = len(i.left)
	if err := c.connect(i.run); err != nil {
		if done := i.total - len(i.left); done > 0 {
			remark("Stopped after %d of %d files; the same command carries on from there.", done, i.total)
		}
		return err
	}
	if i.total > 1 {
		remark("Imported %d of %d files, and added %s.", i.total-i.refused, i.total, count(i.added, "post", "posts"))
	}
	if i.refused > 0 {
		return errTold
	}
	return nil
}

// findLogs returns a file whatever its name, or the logs in a folder.
func findLogs(root string) (found []logFile) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []logFile{logAt(root)}
	}
	// The final separator follows a root that is a link. The walk notes each error, and returns none.
	_ = filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			found = append(found, logFile{path: path, err: err})
		} else if !entry.IsDir() && dat.IsLogName(entry.Name()) {
			found = append(found, logAt(path))
		}
		return nil
	})
	if len(found) == 0 {
		return []logFile{{path: root, err: board.Errorf(board.ErrInvalid, "the folder has no .dat or .dat.gz files").WithHint("name any other files one by one")}}
	}
	return found
}

func logAt(path string) logFile {
	info, err := os.Stat(path)
	if err != nil {
		return logFile{path: path, err: err}
	}
	return logFile{path: path, size: info.Size()}
}

// fitInFlight returns how many of the next files may be under way together.
func (i *importer) fitInFlight() (files int) {
	for size := int64(0); files < min(filesInFlight, len(i.left)); files++ {
		if size += i.left[files].size; size > bytesInFlight {
			break
		}
	}
	return max(files, 1)
}

type importResult struct {
	api.Imported
	err error
}

// run works on several files at once, and reports them in order.
func (i *importer) run(client *api.Client) error {
	ctx, cancel := context.WithCancel(i.ctx)
	defer cancel()
	var underWay []chan importResult
	for ; len(i.left) > 0; i.left, underWay = i.left[1:], underWay[1:] {
		for len(underWay) < i.fitInFlight() {
			file, result := i.left[len(underWay)], make(chan importResult, 1)
			underWay = append(underWay, result)
			go func() {
				imported, err := i.send(ctx, client, file)
				result <- importResult{imported, err}
			}()
		}
		result, err := i.await(underWay[0])
		if err == nil {
			err = i.report(i.left[0].path, result)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (i *importer) send(ctx context.Context, client *api.Client, file logFile) (api.Imported, error) {
	content, err := []byte(nil), file.err
	if err == nil {
		content, err = readLog(file.path)
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = board.Errorf(board.ErrInvalid, "cannot read it: %v", failure.Err)
	}
	if err != nil {
		return api.Imported{}, err
	}
	return client.Import(ctx, i.board, dat.File{Name: filepath.Base(file.path), Content: content, Encoding: i.encoding})
}

func readLog(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, dat.MaxFileBytes+1))
	if len(content) > dat.MaxFileBytes {
		return nil, dat.ErrTooLarge
	}
	return content, err
}

// await shows the progress while it waits.
func (i *importer) await(next <-chan importResult) (importResult, error) {
	for {
		select {
		case result := <-next:
			return result, nil
		case <-i.ctx.Done():
			return importResult{}, i.ctx.Err()
		case i.told = <-time.After(progressEvery - time.Since(i.told)):
			remark("%d of %s done, %s added", i.total-len(i.left), count(i.total, "file", "files"), count(i.added, "post", "posts"))
		}
	}
}

// report returns an error only if it would befall the other files too.
func (i *importer) report(path string, result importResult) error {
	if result.err != nil {
		return i.refuse(path, result.err)
	}
	i.added += int(result.Added)
	news := count(result.Posts, "post", "posts")
	switch {
	case result.Title == "":
		news = "deleted here"
	case result.Added == 0:
		news += ", nothing new"
	case result.Added < result.Posts:
		news += fmt.Sprintf(", %d new", result.Added)
	}
	line := struct {
		api.Imported
		File string `json:"file"`
	}{result.Imported, strings.ToValidUTF8(path, "\uFFFD")}
	// A closed pipe must not pass for a finished import.
	if err := errors.Join(i.out.result(line, "%s  %s (%s)", result.Thread, cmp.Or(result.Title, deletedTitle), news), i.out.flush()); err != nil {
		return fmt.Errorf("cannot print the result: %s", err.Error())
	}
	if result.Raised && result.Added > 0 {
		remark("warning: %s: another thread has its key, so it is %s", path, result.Thread)
	}
	if kept := result.Kept; len(kept) > 0 {
		remark("warning: %s: the log has deleted >>%s since it was imported; `%s` does that here",
			path, strings.Join(texts(kept), ","), i.spell(fmt.Sprintf("mod delete %s %d", result.Thread, kept[0])))
	}
	return nil
}

func (i *importer) refuse(path string, err error) error {
	cause := board.Explain(err)
	switch cause.Kind {
	case board.ErrInvalid, board.ErrAborted, board.ErrExists, board.ErrClosed, board.ErrFull, board.ErrPartial, board.ErrContradiction:
		i.refused++
		remark("error: %s: %s", path, cause.Message)
		hint(cause.Hint)
		return nil
	default:
		return err
	}
}
