// Bench measures Kairan against etcd and NATS JetStream: real processes on loopback, one system at
// a time, on the same work. Run it through scripts/bench.sh, which builds their
// programs and puts them beside this one.
//
// A scenario is some work and the figures taken from it. A contender is a system
// and a way to use it. A trial runs one scenario on a new cluster of one
// contender, then checks that every member holds what was acknowledged.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/pflag"
)

const usualRounds, maxRounds = 3, 100

type options struct {
	json      bool
	rounds    int
	board     int    // its threads
	programs  string // the directory of the systems' programs
	data      string
	profile   string
	roundTrip time.Duration
	systems   []string
}

func main() {
	options, chosen, err := parse(os.Args[1:])
	if errors.Is(err, pflag.ErrHelp) {
		return
	} else if err != nil {
		exit(2, err)
	}
	if err := run(options, chosen); err != nil {
		exit(1, err)
	}
}

func exit(status int, err error) {
	fmt.Fprintln(os.Stderr, "error:", err)
	os.Exit(status)
}

func parse(args []string) (o options, chosen []scenario, err error) {
	self, err := os.Executable()
	if err != nil {
		return o, nil, err
	}
	o.programs = filepath.Dir(self)

	flags := pflag.NewFlagSet("bench", pflag.ContinueOnError)
	flags.BoolVar(&o.json, "json", false, "print one JSON object for each figure, instead of a table")
	flags.IntVar(&o.rounds, "rounds", 0, "run each scenario `N` times and report the median (default: 3, or 1 for a long one)")
	flags.IntVar(&o.board, "board", 1000, "give the scenarios import, commands and upkeep a board of `N` threads")
	flags.DurationVar(&o.roundTrip, "round-trip", 0, "give every link a round trip of `TIME`, such as 40ms; needs Linux and iproute2")
	flags.StringSliceVar(&o.systems, "systems", []string{string(kairan), string(etcd), string(nats)}, "run only these `SYSTEMS`")
	// The system's temporary directory is often in memory, where a sync is free.
	flags.StringVar(&o.data, "data", o.programs, "keep the servers' files under `DIR` while they run")
	flags.StringVar(&o.profile, "profile", "", "write CPU profiles of the driver's timed work to `DIR`")
	flags.Usage = func() {
		fmt.Println("Usage: scripts/bench.sh [FLAGS] [SCENARIO...]\n\nScenarios (default: all):")
		for _, s := range scenarios() {
			fmt.Printf("  %-14s %s\n", s.name, s.about)
		}
		fmt.Print("\nFlags:\n", flags.FlagUsages())
	}
	if err := flags.Parse(args); err != nil {
		return o, nil, err
	}
	if o.board <= threads || o.board > mostLogs {
		return o, nil, fmt.Errorf("--board must be from %d to %d", threads+1, mostLogs)
	}
	if (o.rounds < 1 && flags.Changed("rounds")) || o.rounds > maxRounds {
		return o, nil, fmt.Errorf("--rounds must be from 1 to %d", maxRounds)
	}
	chosen, err = choose(flags.Args())
	return o, chosen, err
}

// run reports the scenarios that finished, even if a later one did not.
func run(o options, chosen []scenario) (err error) {
	if o.roundTrip > 0 {
		if err := slowDown(o.roundTrip); err != nil {
			return err
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	var all report
	for _, s := range chosen {
		var samples []sample
		if samples, err = runRounds(ctx, o, s); err != nil {
			break
		}
		all = append(all, summarize(samples)...)
	}
	if o.json {
		return errors.Join(err, all.writeJSON(os.Stdout))
	}
	return errors.Join(err, all.writeTable(os.Stdout))
}

// runRounds lets the contenders take turns, a different one first each round,
// so that a change in the machine's load falls on them all.
func runRounds(ctx context.Context, o options, s scenario) (samples []sample, err error) {
	if o.rounds == 0 && s.once {
		o.rounds = 1
	}
	o.rounds = cmp.Or(o.rounds, usualRounds)
	s.contenders = slices.DeleteFunc(s.contenders, func(c contender) bool { return !slices.Contains(o.systems, string(c.system)) })
	if len(s.contenders) == 0 {
		return nil, fmt.Errorf("none of --systems runs %s", s.name)
	}
	for round := range o.rounds {
		first := round % len(s.contenders)
		for _, c := range slices.Concat(s.contenders[first:], s.contenders[:first]) {
			figures, err := runTrial(ctx, o, s, c, round+1)
			for _, f := range figures {
				fmt.Fprintf(os.Stderr, "round %d/%d  %s  %s: %s\n", round+1, o.rounds, f.name, c.entrant, f.unit.format(f.value))
				samples = append(samples, sample{c.entrant, f})
			}
			if err != nil {
				return nil, fmt.Errorf("%s on %s: %w", s.name, c.entrant, err)
			}
		}
	}
	return samples, nil
}
