package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/kballard/go-shellquote"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"kairan/board"
)

// withText gets a post's text from the second argument, stdin or an editor.
func (c *call) withText(send func(text string) error) error {
	switch {
	case c.usesEditor():
		return withEditedText(send)
	case c.NArg() > 1 && !c.endsInDash():
		return send(c.arg(1))
	}
	text, err := interruptibly(c.ctx, func() (string, error) { return readText(os.Stdin) })
	if err != nil {
		return err
	}
	return send(text)
}

func (c *call) usesEditor() bool { return c.NArg() < 2 && isTerminal(os.Stdin) }

// readText reads text as editors and shells save it. It stops early at text
// that is sure to be too long, even if all of it were CRLFs.
func readText(source io.Reader) (string, error) {
	const enough = 2 * (board.MaxTextBytes + 2)
	decoded, err := decodeText(source, enough)
	if err != nil {
		return "", fmt.Errorf("cannot read the text: %w", err)
	}
	return strings.TrimSuffix(strings.ReplaceAll(decoded, "\r\n", "\n"), "\n"), nil
}

// decodeText reads so many bytes at most, in the encoding that a byte order mark names.
func decodeText(source io.Reader, most int64) (string, error) {
	decoded, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), most))
	return string(decoded), err
}

// interruptibly gives up at Ctrl-C, which does not end a read by itself.
func interruptibly[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var text, none T
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// withEditedText has the user write the text in a file, which is kept unless
// the post is confirmed or in the outbox.
func withEditedText(send func(text string) error) error {
	file, err := os.CreateTemp("", "kairan-post-*.txt")
	if err != nil {
		return err
	}
	path := file.Name()
	if err := file.Close(); err != nil {
		return err
	}
	text, err := edit(path)
	if err == nil {
		err = send(text)
	}
	if info, statErr := os.Stat(path); err != nil && !errors.Is(err, errWaiting) && statErr == nil && info.Size() > 0 {
		remark("What you wrote is kept in %s", path)
	} else {
		_ = os.Remove(path) // at worst a temporary file is left
	}
	return err
}

func edit(path string) (string, error) {
	const hint = "set EDITOR to an editor that waits until you have finished, or give the text as an argument"
	editor := cmp.Or(os.Getenv("EDITOR"), defaultEditor())
	words, err := shellquote.Split(editor)
	if err != nil || len(words) == 0 {
		return "", board.Errorf(board.ErrInvalid, "EDITOR is not a command: %q", editor).WithHint(hint)
	}
	command := exec.Command(words[0], append(words[1:], path)...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stderr, os.Stderr // stdout is for results
	if err := command.Run(); err != nil {
		return "", board.Errorf(board.ErrInvalid, "nothing was posted, because the editor failed: %v", err).WithHint(hint)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return readText(file)
}

func defaultEditor() string {
	if runtime.GOOS == "windows" {
		return "notepad"
	}
	return "vi"
}
