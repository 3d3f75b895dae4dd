package main

import (
	"context"
	"fmt"
	"slices"
	"time"
)

const (
	threadPosts = 300 // in a thread that is read
	fillers     = 64  // authors who fill the threads for reading
	readers     = 16

	latencyPosts    = 2_000
	throughputPosts = 20_000
	throughputReads = 3_000
	warmUpShare     = 10 // a tenth as much work goes before the timed work
)

// A scenario is work on a cluster whose threads have just been started.
type scenario struct {
	name       string
	about      string
	authors    int
	contenders []contender // Kairan first
	run        func(context.Context, *trial) error
	once       bool          // it takes too long for more than one round by default
	lasts      time.Duration // if set, it runs only when named
}

func scenarios() []scenario {
	return []scenario{
		postScenario(1, latencyPosts, milliseconds, "median latency of a post, one writer"),
		postScenario(64, throughputPosts, postsPerSecond, "posts a second, 64 writers"),
		postScenario(512, throughputPosts, postsPerSecond, "posts a second, 512 writers"),
		{
			name:       "read-thread",
			about:      "reads a second of 300-post threads, 16 readers; median latency of a first read",
			authors:    fillers,
			contenders: []contender{kairanContender(everyMember), etcdContender(viaAll), natsContender(viaAll)},
			run:        readThreads,
		},
		{
			name:       "commands",
			about:      "post, read, list and search on a large board, by every face; only when named",
			authors:    fillers,
			contenders: []contender{kairanContender(everyMember)},
			run:        timeCommands,
			once:       true,
			lasts:      boardLimit,
		},
		{
			name:       "upkeep",
			about:      "the same, and then starting, refilling and splitting the board's group; only when named",
			authors:    fillers,
			contenders: []contender{kairanContender(survivors)},
			run: func(ctx context.Context, t *trial) error {
				if err := timeCommands(ctx, t); err != nil {
					return err
				}
				return timeUpkeep(ctx, t)
			},
			once:  true,
			lasts: 2 * boardLimit,
		},
		{
			name:       "import",
			about:      "time to import a folder of 300-post logs, 1,000 unless --board says otherwise; only when named",
			authors:    1,
			contenders: []contender{kairanContender(everyMember)},
			run:        importLogs,
			once:       true,
			lasts:      boardLimit,
		},
		failoverScenario("failover-kill", "kill -9", fault{(*server).kill, (*server).start}),
		failoverScenario("failover-stop", "SIGSTOP", fault{(*server).freeze, (*server).thaw}),
		footprintScenario("memory", "the largest member's resident memory after 100,000 posts", residentMemory),
		footprintScenario("disk", "the largest member's disk after 100,000 posts", diskUsed),
		{
			name:       "idle",
			about:      "memory, CPU and traffic of the busiest member, half a minute after the last post",
			authors:    fillers,
			contenders: []contender{kairanContender(everyMember)},
			run:        idle,
			once:       true,
		},
		{
			name:       "followers",
			about:      "time until a post is shown to half, and to 99%, of 1,000 followers",
			authors:    1,
			contenders: []contender{kairanContender(everyMember)},
			run:        follow,
			once:       true,
		},
		{
			name:       "endurance",
			about:      "changes of members, which must be none, in 5 minutes of 512 writers; only when named",
			authors:    enduranceWriters,
			contenders: []contender{kairanContender(anyDisk)},
			run:        endure,
			once:       true,
			lasts:      enduranceTime,
		},
	}
}

// choose returns the named scenarios, or all the short ones if none is named.
func choose(names []string) (chosen []scenario, err error) {
	all := scenarios()
	if len(names) == 0 {
		return slices.DeleteFunc(all, func(s scenario) bool { return s.lasts > 0 }), nil
	}
	for _, name := range names {
		at := slices.IndexFunc(all, func(s scenario) bool { return s.name == name })
		if at < 0 {
			return nil, fmt.Errorf("there is no scenario %q; --help lists them", name)
		}
		chosen = append(chosen, all[at])
	}
	return chosen, nil
}

func postScenario(writers, posts int, unit unit, about string) scenario {
	name := fmt.Sprintf("post-%d", writers)
	return scenario{
		name:       name,
		about:      about,
		authors:    writers,
		contenders: []contender{kairanContender(everyMember), etcdContender(viaLeader), etcdContender(viaAll), natsContender(viaLeader)},
		run: func(ctx context.Context, t *trial) error {
			posts := t.within(writers, posts)
			if err := prepare(ctx, t.posting(writers, posts/warmUpShare)); err != nil {
				return err
			}
			return t.measure(ctx, name, unit, t.posting(writers, posts))
		},
	}
}

// readThreads first reads each thread once, which is when Kairan's reader looks
// up its route and checks its signatures.
func readThreads(ctx context.Context, t *trial) error {
	if err := fill(ctx, t); err != nil {
		return err
	}
	if err := t.measure(ctx, "read-thread-first", milliseconds, t.reading(1, threads)); err != nil {
		return err
	}
	if err := prepare(ctx, t.reading(readers, throughputReads/warmUpShare)); err != nil {
		return err
	}
	return t.measure(ctx, "read-thread", readsPerSecond, t.reading(readers, throughputReads))
}

// fill grows all threads together, as on a live board, to threadPosts each.
func fill(ctx context.Context, t *trial) error {
	if err := prepare(ctx, t.posting(fillers, threads*(threadPosts-1))); err != nil {
		return err
	}
	return t.cluster.settle(ctx)
}
