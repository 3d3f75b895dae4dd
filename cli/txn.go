package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/urfave/cli/v2"

	"kairan/board"
	"kairan/groups/client"
	"kairan/groups/script"
	"kairan/web/api"
)

// keyPattern admits the keys that a header and a shell both leave as they are.
var keyPattern = regexp.MustCompile(`^[\w.:/@+-]{1,255}$`)

func txnCommand() *cli.Command {
	return &cli.Command{
		Name:      "txn",
		ArgsUsage: "[FILE]",
		Usage:     "run a script as one transaction",
		Description: `The script commits at its end, or changes nothing. It is read from stdin if FILE
is left out or is -. It has one statement a line, split into words as a shell
would; # starts a comment.

  expect THREAD N         fail unless the thread has exactly N posts
  new BOARD TITLE TEXT    start a thread (--name NAME, --sage)
  post THREAD TEXT        reply (--name NAME, --sage)
  close THREAD            have it take no more posts; only moderators may
  begin                   open a block
  end                     end the block, and keep what it did
  abort                   end the block and undo it; outside one, undo everything

A failed expect, or a post to a full or closed thread, undoes the block that it is in.
` + threadHelp + `

Examples:
  kairan txn handover.txt
  printf '%s\n' 'expect Tea 12' 'post Tea "Number 13."' | kairan txn`,
		Flags: []cli.Flag{
			durationFlag("timeout", "wait this `TIME` for the outcome", client.DefaultTimeout),
			&cli.StringFlag{Name: "key", Usage: "commit only once, however often the script is run with this `KEY`"},
		},
		Action: action(transact),
	}
}

func transact(c *call) error {
	if c.IsSet("key") && !keyPattern.MatchString(c.String("key")) {
		return misuse("--key cannot be %.40q", c.String("key")).withHint("use 1 to 255 ASCII letters, digits and _.:/@+-, such as a UUID")
	}
	parsed, err := c.readScript()
	if err != nil {
		return c.unchanged(err)
	}
	c.startClock()
	if _, err := parsed.Resolve(c.resolve); err != nil {
		return c.unchanged(err)
	}
	text, rewritten := parsed.Pinned()
	key := cmp.Or(c.String("key"), rand.Text())

	var effects []api.Effect
	err = c.commit("the transaction", func(client *api.Client) (err error) {
		effects, err = client.Transact(c.ctx, text, key, c.timeLeft())
		return err
	})
	if err == nil {
		return c.showEffects(effects)
	}
	failure := board.Explain(err)
	if failure.Kind == board.ErrExists && c.IsSet("key") {
		failure = failure.WithHint("if this --key has been used for another script, choose a new one")
	}
	switch failure.Kind {
	case board.ErrUnconfirmed:
		return undecided{failure.WithHint("%s", c.retryAdvice(key, text, rewritten))}
	case board.ErrPartial:
		return undecided{failure}
	case board.ErrContradiction:
		return failure
	default:
		return c.unchanged(failure)
	}
}

// scriptFile returns the name of the script's file, or "" for stdin.
func (c *call) scriptFile() string {
	if c.endsInDash() {
		return ""
	}
	return c.arg(0)
}

func (c *call) readScript() (*script.Script, error) {
	if c.NArg() > 0 && c.arg(0) == "" { // most likely a shell variable that is not set
		return nil, misuse("FILE is empty").withHint("name a file, or leave it out to read stdin")
	} else if c.scriptFile() == "" && isTerminal(os.Stdin) {
		c.advise("Type the script, and end it with Ctrl-D.")
	}
	text, err := interruptibly(c.ctx, func() (_ string, err error) {
		source := os.Stdin
		if c.scriptFile() != "" {
			if source, err = os.Open(c.scriptFile()); err != nil {
				return "", err
			}
			defer source.Close()
		}
		return decodeText(source, script.MaxBytes+1)
	})
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, board.Errorf(board.ErrInvalid, "cannot read %s: %v", failure.Path, failure.Err).WithHint("name the file that holds the script, or pipe the script in")
	} else if err != nil {
		return nil, err
	}
	return script.Parse(text)
}

// unchanged assures the user that a failed script has left no trace.
func (c *call) unchanged(err error) error {
	if _, ok := errors.AsType[usageError](err); ok {
		return err
	} else if c.ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	return fmt.Errorf("%w; this run changed nothing", err)
}

// commit asks for a transaction until the manager answers. It fails with
// [board.ErrUnconfirmed] if any of its tries may have got through unanswered.
func (c *call) commit(what string, try func(*api.Client) error) error {
	defer time.AfterFunc(slowPost, func() { remark("still waiting for %s to commit; `%s` shows why", what, c.spell("status")) }).Stop()
	cutOff := c.IsSet("key") // an earlier run's try may have been
	err := c.connect(func(client *api.Client) error {
		err := try(client)
		cutOff = cutOff || errors.Is(err, api.ErrPeerGone)
		return err
	})
	if errors.Is(err, context.Canceled) {
		return board.Errorf(board.ErrUnconfirmed, "interrupted, but %s may still commit", what)
	} else if err != nil && cutOff && (c.link == nil || isAway(err)) {
		return board.Errorf(board.ErrUnconfirmed, "it is not known whether %s has committed: %v", what, err)
	}
	return err
}

// retryAdvice gives the command that finds out a script's outcome. It keeps the
// text that was sent, unless the user's file is just that.
func (c *call) retryAdvice(key, text string, rewritten bool) string {
	path := c.scriptFile()
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || rewritten {
		if path, err = keepScript(text); err != nil {
			return fmt.Sprintf("run it again with `--key %s`, and with each thread as BOARD/KEY: it commits only once", key)
		}
	}
	return "this finds out, and commits it only once: " + c.spell(shellquote.Join("txn", "--key", key, path))
}

func keepScript(text string) (path string, _ error) {
	file, err := os.CreateTemp("", "kairan-txn-*.txt")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	return file.Name(), errors.Join(err, file.Close())
}

func (c *call) showEffects(effects []api.Effect) (err error) {
	changed := false
	for _, e := range effects {
		switch changed = changed || e.Action != api.ActionUndone; e.Action {
		case api.ActionPosted:
			err = c.out.result(e, "line %d: posted >>%d in %s (%s)", e.Line, e.Number, e.Thread, copies(e.Copies))
		case api.ActionStarted:
			err = c.out.result(e, "line %d: started %s (%s)", e.Line, e.Thread, copies(e.Copies))
		case api.ActionClosed:
			err = c.out.result(e, "line %d: closed %s after %s", e.Line, e.Thread, count(e.Number, "post", "posts"))
		case api.ActionUndone:
			err = c.showUndone(e)
		}
		if err != nil {
			return err
		}
	}
	if !changed {
		c.advise("Committed, with nothing to change.")
	}
	return nil
}

func (c *call) showUndone(e api.Effect) error {
	c.tell("warning: line %d: %s; its block was undone", e.Line, e.Reason)
	if c.out.json {
		return c.out.object(e)
	}
	return nil
}
