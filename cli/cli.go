// Package cli is the kairan command. It parses, calls the local API and prints;
// the board's rules are all behind that API.
package cli

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"
)

// Main runs the command that the process was given, and returns its exit status.
func Main() int {
	ctx, interrupt := context.WithCancel(context.Background())
	defer interrupt()
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		awaitInsistence(signals, interrupt)
		os.Exit(exitFailed)
	}()
	// A closed pipe then fails the write, and the command can still tidy up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	return report(execute(ctx, os.Args[1:]))
}

// awaitInsistence interrupts at the first signal, and returns at the second: whoever
// asks twice will not wait for a tidy end. An echo does not count, such as the one
// from timeout(1), which signals its child and then the whole process group.
func awaitInsistence(signals <-chan os.Signal, interrupt func()) {
	const echo = 100 * time.Millisecond
	<-signals
	interrupt()
	for first := time.Now(); ; {
		if <-signals; time.Since(first) > echo {
			return
		}
	}
}

func execute(ctx context.Context, words []string) error {
	root := rootCommand()
	if len(words) > 0 && words[0] == completeWord {
		return complete(ctx, root, words[1:])
	}
	line, err := parse(root, words)
	switch {
	case err != nil:
		return err
	case line.has(helpFlag):
		showHelp(line.command)
		return nil
	}
	if err := line.check(); err != nil {
		return err
	}
	return dispatch(ctx, root, line)
}

// dashKey passes on line.dash, which the canonical words do not show.
const dashKey = "dash"

// dispatch has urfave/cli read the flags and run the command.
func dispatch(ctx context.Context, root *cli.Command, line line) error {
	app := &cli.App{
		Name:                      root.Name,
		Flags:                     root.Flags,
		Commands:                  root.Subcommands,
		Action:                    root.Action,
		OnUsageError:              root.OnUsageError,
		Metadata:                  map[string]any{dashKey: line.dash},
		HideHelp:                  true,
		DisableSliceFlagSeparator: true,
		ExitErrHandler:            func(*cli.Context, error) {}, // report chooses the exit status
	}
	return app.RunContext(ctx, line.canonical())
}

func rootCommand() *cli.Command {
	root := &cli.Command{
		Name:  "kairan",
		Usage: "a bulletin board that a community hosts on its own machines",
		Description: `Examples:
  kairan peer --new "My board"      start a network
  kairan open                       read and post in a browser
  kairan invite                     let people in
  kairan peer --join INVITE         join, and help to host it
  kairan new "Tea" "Green or black?"
  kairan post Tea "Green."
  kairan read Tea --follow`,
		Flags:  []cli.Flag{toggle("version", "print the version")},
		Action: action(versionOrHelp),
		Subcommands: []*cli.Command{
			peerCommand(), openCommand(), joinCommand(), inviteCommand(), statusCommand(), doctorCommand(),
			boardsCommand(), listCommand(), newCommand(), postCommand(), readCommand(), searchCommand(), nextCommand(), txnCommand(), importCommand(),
			exportCommand(),
			identityCommand(), retireCommand(), serviceCommand(),
			outboxCommand(), verifyCommand(), modCommand(), adminCommand(), completionCommand(), versionCommand(), helpCommand(),
		},
	}
	equip(root, root.Name)
	return root
}

// The flags of every command.
const (
	homeFlag = "home"
	jsonFlag = "json"
	helpFlag = "help"
)

// equip gives a tree of commands what they all share.
func equip(command *cli.Command, fullName string) {
	command.HelpName = fullName
	command.HideHelp = true // or a post that says "help" would print the help
	command.OnUsageError = func(_ *cli.Context, err error, _ bool) error {
		return misuse("%v", err).withHint("see `%s --help`", fullName)
	}
	command.Flags = slices.Concat(command.Flags, []cli.Flag{
		&cli.StringFlag{Name: homeFlag, Usage: "keep keys and data in `DIR` (default: $" + homeVariable + ", or your data directory)"},
		toggle(jsonFlag, "print one JSON object a line"),
		&cli.BoolFlag{Name: helpFlag, Aliases: []string{"h"}, Usage: "show this help", DisableDefaultText: true},
	})
	for _, subcommand := range command.Subcommands {
		equip(subcommand, fullName+" "+subcommand.Name)
	}
}

func toggle(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true}
}
