package cli

import (
	"context"
	"errors"
	"syscall"

	"kairan/board"
)

// The exit statuses.
const (
	exitDone    = 0
	exitFailed  = 1
	exitMisuse  = 2
	exitWaiting = 3
)

// errWaiting ends a command that has told the user what waits in the outbox.
var errWaiting = errors.New("saved in the outbox, but not yet confirmed")

// errTold ends a command that has named each of its failures already.
var errTold = errors.New("some of it failed")

// undecided ends a script that may or may not have committed, which the status
// of a failure would deny.
type undecided struct{ error }

func (u undecided) Unwrap() error { return u.error }

// A usageError is a mistake in the command line itself.
type usageError struct{ cause *board.Error }

func misuse(format string, args ...any) usageError {
	return usageError{board.Errorf(board.ErrInvalid, format, args...)}
}

// misused blames the command line for an error.
func misused(err error) usageError { return usageError{board.Explain(err)} }

func (e usageError) withHint(format string, args ...any) usageError {
	return usageError{e.cause.WithHint(format, args...)}
}

func (e usageError) Error() string { return e.cause.Error() }

func (e usageError) Unwrap() error { return e.cause }

// windowsClosedPipe is a number that package syscall does not name.
const windowsClosedPipe = syscall.Errno(232)

// report tells the user what went wrong, and returns the exit status.
func report(err error) int {
	// A reader such as `head` that has had enough is no failure.
	if err == nil || errors.Is(err, syscall.EPIPE) || errors.Is(err, windowsClosedPipe) {
		return exitDone
	}
	if errors.Is(err, errWaiting) {
		return exitWaiting
	}
	if errors.Is(err, errTold) {
		return exitFailed
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	explained := board.Explain(err)
	remark("error: %s", explained.Message)
	hint(explained.Hint)
	if _, ok := errors.AsType[usageError](err); ok {
		return exitMisuse
	}
	if _, ok := errors.AsType[undecided](err); ok {
		return exitWaiting
	}
	return exitFailed
}

// isAway reports whether an error says only that nobody could be asked.
func isAway(err error) bool {
	return errors.Is(err, board.ErrUnreachable) || errors.Is(err, board.ErrBusy) || errors.Is(err, board.ErrMisrouted)
}
