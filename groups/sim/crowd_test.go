package sim

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/client"
)

var (
	crowdHours = flag.Float64("hours", 0, "how long TestACrowd simulates 10,000 peers; by default it is a small, brief one")
	crowdTrip  = flag.Duration("trip", 40*time.Millisecond, "the round trip of its links")
)

const (
	readsPerPost = 20
	threadLength = 300
	postBytes    = 500
)

// A crowd is a network whose peers all come, volunteer, read, post, and vanish for good.
type crowd struct {
	*world
	peers, threads, postsPerDay int
	stay, span                  time.Duration

	invite  board.Invite
	present []*visitor
	going   bool

	posting, reading []time.Duration
	vanished         int // members of groups
}

// A visitor is one stay of a person and their computer.
type visitor struct {
	*person
	node *node
}

func TestACrowd(t *testing.T) {
	c := &crowd{peers: 800, threads: 2, postsPerDay: 20_000, stay: 2 * time.Minute, span: 3 * time.Minute}
	if *crowdHours > 0 {
		c = &crowd{peers: 10_000, threads: 1000, postsPerDay: 100_000, stay: time.Hour, span: time.Duration(*crowdHours * float64(time.Hour))}
	}
	c.world = newWorld(*from, nil)
	defer c.end()
	c.auditor.honest, c.scrubEvery = true, 6*time.Hour
	c.fillBoard()
	c.weather = internetWeather(*crowdTrip)
	c.gather()
	require.NoError(t, c.failure)

	c.chatter()
	served, manager := 0, *c.nodes[0]
	for _, n := range c.nodes {
		served += n.served
	}
	c.checkEveryCopy()
	require.NoError(t, c.failure)

	slices.Sort(c.posting)
	slices.Sort(c.reading)
	prompt, _ := slices.BinarySearch(c.posting, 2*time.Second+1)
	promptShare, managerShare := float64(prompt)/float64(len(c.posting)), float64(manager.served)/float64(served)
	t.Logf("%v: %d peers came, and %d members of %d groups vanished; %d evictions",
		c.span, len(c.nodes), c.vanished, len(c.rosters()), strings.Count(strings.Join(c.auditor.notes, "\n"), "evicted peer"))
	t.Logf("posts: %s; %.3f%% within 2 s", spread(c.posting), 100*promptShare)
	t.Logf("reads: %s; %d MB", spread(c.reading), served/1e6)
	t.Logf("the manager served %.2f%% of that, %.0f B/s, and sent peers %.0f B/s",
		100*managerShare, float64(manager.served)/c.span.Seconds(), float64(manager.said)/c.span.Seconds())
	assert.Positive(t, c.vanished)
	assert.GreaterOrEqual(t, promptShare, 0.999)
	if *crowdHours > 0 { // in the small one, nearly all leave before they have read anything
		assert.Less(t, managerShare, 0.01)
	}
}

func spread(sorted []time.Duration) string {
	at := func(permille int) time.Duration { return sorted[(len(sorted)-1)*permille/1000].Round(time.Millisecond) }
	return fmt.Sprintf("%d, median %v, 99%% %v, 99.9%% %v, slowest %v", len(sorted), at(500), at(990), at(999), at(1000))
}

// fillBoard gives the network a past, with default settings and just enough volunteers.
func (c *crowd) fillBoard() {
	settings := c.found()
	for range int(settings.Replicas) * (1 + c.threads/int(settings.GroupThreads)) {
		c.addNode(c.newKey()).start()
	}
	c.expect("the first group", func() bool { return c.healed(settings) })
	c.perform(c.owner, "threads and an invite", func(ctx context.Context, owner *person) (err error) {
		for range c.threads {
			c.post(ctx, owner, nil)
		}
		c.invite, err = owner.client.Invite(ctx, 0, client.DefaultInviteLifetime)
		return err
	})
	c.forEachThread("the threads to fill", func(ctx context.Context, p *person, thread *threadRecord) {
		for range threadLength - 1 {
			c.post(ctx, p, thread)
		}
	})
}

func (c *crowd) forEachThread(what string, do func(context.Context, *person, *threadRecord)) {
	left := len(c.auditor.threads)
	for _, thread := range c.auditor.threads {
		p := c.addPerson(false)
		p.do(func(ctx context.Context) {
			do(ctx, p, thread)
			left--
		})
	}
	c.expect(what, func() bool { return left == 0 })
}

// post replies, or starts a thread. Any error fails the run.
func (c *crowd) post(ctx context.Context, p *person, thread *threadRecord) {
	key := fmt.Sprint(c.Uint64())
	draft := client.Draft{Content: board.Content{Text: strings.Repeat("x", postBytes)}, Key: key}
	var (
		receipt client.Receipt
		err     error
	)
	if thread == nil {
		receipt, err = p.client.NewThread(ctx, board.General, "Thread "+key, draft)
	} else {
		receipt, err = p.client.Post(ctx, thread.alias, draft)
	}
	if err != nil {
		c.fail("%s could not post: %w", p.name, err)
		return
	}
	c.auditor.shown(p, receipt.Thread, receipt.Number, receipt.ID)
}

// randomly returns the wait for something that is as likely at any moment.
func (c *crowd) randomly(mean time.Duration) time.Duration {
	return time.Duration(c.ExpFloat64() * float64(mean))
}

// gather brings the crowd in, and starts counting.
func (c *crowd) gather() {
	ramp := c.stay / 30
	c.going = true
	c.auditor.listener = func(_ *node, letter groups.Letter) {
		if n, assignment := c.byPeer[letter.To], letter.Message.GetAssignment(); assignment != nil {
			idle := len(assignment.GetDuties()) == 0
			if n.dozing && !idle && n.process != nil {
				n.replica.tickAfter(0)
			}
			n.dozing = idle
		}
	}
	for _, n := range c.nodes[1:] {
		c.after(ramp, func() { c.host(n) })
	}
	for range c.peers - len(c.nodes) {
		c.after(c.between(0, ramp), c.arrive)
	}
	c.runFor(2 * ramp)
	for _, n := range c.nodes {
		n.served, n.said = 0, 0
	}
	c.vanished, c.auditor.notes = 0, nil
}

func (c *crowd) arrive() {
	n := c.addNode(c.newKey())
	n.dozing = true
	c.host(n)
}

// host has a newcomer join and list the threads. Another takes their place when they go.
func (c *crowd) host(n *node) {
	v := &visitor{person: c.addPerson(false), node: n}
	v.peer = n.peer()
	v.do(func(ctx context.Context) {
		_, _, err := v.client.Join(ctx, c.invite.Secret, v.peer)
		if n.start(); err == nil {
			_, err = v.client.List(ctx, board.General)
		}
		if err != nil {
			c.fail("%s could not join and list: %w", v.name, err)
		}
		c.present = append(c.present, v)
		c.after(c.randomly(c.stay), func() { c.vanish(v) })
	})
}

func (c *crowd) vanish(v *visitor) {
	if !c.going {
		return
	}
	if slices.ContainsFunc(c.rosters(), func(r board.Roster) bool { return r.Place(v.peer) >= 0 }) {
		c.vanished++
	}
	v.node.crash()
	at := slices.Index(c.present, v)
	c.present = slices.Delete(c.present, at, at+1)
	// What the person had begun still counts. Afterwards their memory is freed.
	c.after(2*client.DefaultTimeout, func() { v.client, v.node.disk = nil, c.newDisk() })
	c.arrive()
}

// chatter has people post and read whole threads, all at random.
func (c *crowd) chatter() {
	var turn func()
	turn = func() {
		if !c.going {
			return
		}
		c.after(c.randomly(24*time.Hour/time.Duration(c.postsPerDay*(1+readsPerPost))), turn)
		v, thread := pick(c.world, c.present...), pick(c.world, c.auditor.threads...)
		for v.busy {
			v = pick(c.world, c.present...)
		}
		v.do(func(ctx context.Context) { c.act(ctx, v, thread) })
	}
	turn()
	c.runFor(c.span)
	c.going = false
}

func (c *crowd) act(ctx context.Context, v *visitor, thread *threadRecord) {
	began := c.elapsed
	if c.IntN(1+readsPerPost) > 0 {
		if err := v.read(ctx, thread, plainly); err != nil {
			c.fail("%s could not read: %w", v.name, err)
		}
		c.reading = append(c.reading, c.elapsed-began)
		return
	}
	if c.IntN(threadLength) == 0 {
		thread = nil
	}
	c.post(ctx, v.person, thread)
	c.posting = append(c.posting, c.elapsed-began)
}

// checkEveryCopy holds each member and the archive against all the receipts.
func (c *crowd) checkEveryCopy() {
	c.runFor(2 * client.DefaultTimeout)
	c.forEachThread("every copy to be read", func(ctx context.Context, p *person, thread *threadRecord) {
		if err := p.readMembers(ctx, thread); err != nil {
			c.fail("a member lacks posts: %w", err)
		} else if err := p.readArchives(ctx, thread, c.elapsed); err != nil {
			c.fail("the archive lacks posts: %w", err)
		}
	})
}
