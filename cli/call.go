package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/urfave/cli/v2"

	"kairan/board"
	"kairan/groups/home"
	"kairan/web/api"
)

const homeVariable = "KAIRAN_HOME"

// A call is one run of a command.
type call struct {
	*cli.Context
	ctx      context.Context
	out      *output
	began    time.Time
	deadline time.Time // of a post; zero for other commands
	link     *link     // nil until the command needs the API
	// errand is what the command does about the outbox, besides its own work.
	errand errand
}

// action adapts a command to urfave/cli.
func action(run func(*call) error) cli.ActionFunc {
	return func(ctx *cli.Context) error {
		c := &call{Context: ctx, ctx: ctx.Context, out: newOutput(ctx.Bool(jsonFlag)), began: time.Now()}
		if info, err := os.Stat(c.home().Dir()); err == nil && !info.IsDir() {
			return board.Errorf(board.ErrInvalid, "cannot use %s as a home: it is a file", c.home().Dir()).WithHint("name a directory with `--home DIR`")
		}
		defer c.disconnect()
		return cmp.Or(run(c), c.out.flush())
	}
}

// connected is action for a command that calls the local API once.
func connected(run func(*call, *api.Client) error) cli.ActionFunc {
	return action(func(c *call) error {
		return c.connect(func(client *api.Client) error { return run(c, client) })
	})
}

func (c *call) arg(index int) string { return c.Args().Get(index) }

// endsInDash reports whether the last argument is a "-" that stands for stdin or stdout.
func (c *call) endsInDash() bool { return c.App.Metadata[dashKey] == true }

// durationFlag is for a length of time. That of urfave/cli knows no days, and
// explains a mistake only as "parse error".
func durationFlag(name, usage string, fallback time.Duration) cli.Flag {
	text := api.Duration(fallback).String()
	return &cli.StringFlag{Name: name, Usage: usage, Value: text, DefaultText: text, Action: func(_ *cli.Context, given string) error {
		if err := new(api.Duration).Set(given); err != nil {
			return misused(fmt.Errorf("--%s: %w", name, err))
		}
		return nil
	}}
}

func (c *call) duration(flag string) (duration api.Duration) {
	_ = duration.Set(c.String(flag)) // durationFlag has checked it
	return duration
}

// timeLeft is what remains of a post's --timeout, or 0 for other commands.
func (c *call) timeLeft() api.Duration {
	if c.deadline.IsZero() {
		return 0
	}
	return api.Duration(max(time.Until(c.deadline), time.Millisecond))
}

func (c *call) chosenHome() string { return cmp.Or(c.String(homeFlag), os.Getenv(homeVariable)) }

func (c *call) home() home.Home {
	if dir := c.chosenHome(); dir != "" {
		return home.At(dir)
	}
	return home.Default()
}

// goRunPattern matches where `go run` puts a program: in its work directory,
// or in the build cache.
var goRunPattern = regexp.MustCompile(`/(go-build[0-9]+/b[0-9]+/exe|[0-9a-f]{64}-d)/[^/]+$`)

// spell returns a command for this program and home, such that it also works
// when typed in another terminal.
func (c *call) spell(command string) string {
	program := shellquote.Join(os.Args[0])
	if goRunPattern.MatchString(filepath.ToSlash(os.Args[0])) {
		program = "go run ./cmd/kairan"
	}
	if dir := c.chosenHome(); dir != "" {
		absolute, _ := filepath.Abs(dir) // fails only without a working directory
		program += " --home " + shellquote.Join(cmp.Or(absolute, dir))
	}
	return program + " " + command
}

// tell makes a remark that follows the results so far on the screen.
func (c *call) tell(format string, args ...any) {
	_ = c.out.flush() // a failure shows at the last flush
	remark(format, args...)
}

// advise tells a person, but not a script, what they might do next.
func (c *call) advise(format string, args ...any) {
	if !c.out.json {
		c.tell(format, args...)
	}
}

// chat is advise for a command whose one line scripts capture, with stderr or
// without: it speaks only to a terminal.
func (c *call) chat(format string, args ...any) {
	if isTerminal(os.Stdout) {
		c.advise(format, args...)
	}
}
