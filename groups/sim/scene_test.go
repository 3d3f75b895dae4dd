package sim

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups/client"
)

// A scene is a grown network, for tests that tell one story.
type scene struct {
	*world
	t        *testing.T
	settings board.Settings
	manager  *node
	ring     []*node // group 1 as it was at first
	thread   *threadRecord

	posting      bool
	writer       *person
	longestStall time.Duration
}

func newScene(t *testing.T, volunteers int, keysAndValues ...string) *scene {
	return newSceneIn(t, fairWeather, volunteers, keysAndValues...)
}

func newSceneIn(t *testing.T, weather weather, volunteers int, keysAndValues ...string) *scene {
	var story strings.Builder
	s := &scene{world: newWorld(1, &story), t: t}
	t.Cleanup(func() {
		if s.end(); t.Failed() {
			t.Log(story.String())
		}
	})
	s.manager, s.settings = s.nodes[0], s.found(append(keysAndValues, "rate", "0", "max-posts", "10000")...)
	s.weather = weather
	for range volunteers {
		s.addNode(s.newKey()).start()
	}
	s.heal()
	s.start(s.owner, "tea")
	s.pass(8 * time.Second) // until the manager has heard from everyone
	s.thread, s.ring, s.auditor.notes = s.auditor.threads[0], s.members(1), nil
	return s
}

func (s *scene) pass(span time.Duration) {
	s.t.Helper()
	s.runFor(span)
	require.NoError(s.t, s.failure)
}

func (s *scene) await(what string, done func() bool) {
	s.t.Helper()
	s.expect(what, done)
	require.NoError(s.t, s.failure)
}

func (s *scene) heal() {
	s.t.Helper()
	s.await("every group to heal", func() bool { return s.healed(s.settings) })
}

// act has a person do something, and returns its error.
func (s *scene) act(p *person, script func(context.Context) error) (err error) {
	s.t.Helper()
	p.do(func(ctx context.Context) { err = script(ctx) })
	s.await("someone to finish", func() bool { return !p.busy })
	return err
}

func (s *scene) post(ctx context.Context, p *person, timeout time.Duration) error {
	key := fmt.Sprint(s.elapsed)
	receipt, err := p.client.Post(ctx, s.thread.alias, client.Draft{Content: board.Content{Text: key}, Key: key, Timeout: timeout})
	if err == nil {
		s.auditor.shown(p, receipt.Thread, receipt.Number, receipt.ID)
	}
	return err
}

// keepPosting starts a writer who must never see an error.
func (s *scene) keepPosting(pause time.Duration) {
	s.posting, s.writer = true, s.addPerson(false)
	s.writer.do(func(ctx context.Context) {
		for s.posting && s.writer.Sleep(ctx, pause) == nil {
			began := s.elapsed
			if err := s.post(ctx, s.writer, 0); err != nil {
				s.fail("the writer saw an error: %w", err)
			}
			s.longestStall = max(s.longestStall, s.elapsed-began)
		}
	})
	s.pass(300 * time.Millisecond)
}

// conclude waits for the network to heal, and checks every copy of every post.
func (s *scene) conclude() {
	s.t.Helper()
	s.heal()
	s.posting = false
	s.await("the last post", func() bool { return s.writer == nil || !s.writer.busy })
	s.inspect()
	require.NoError(s.t, s.failure)
}

func (s *scene) noted(text string) bool {
	return slices.ContainsFunc(s.auditor.notes, func(note string) bool { return strings.Contains(note, text) })
}

func (s *scene) roster() board.Roster { return s.auditor.latest[1] }

func peersOf(nodes ...*node) (peers []board.PeerID) {
	for _, n := range nodes {
		peers = append(peers, n.peer())
	}
	return peers
}

// newTwoGroups has threads 0 and 2 in group 1, threads 1 and 3 in group 2, and idle peers.
func newTwoGroups(t *testing.T, keysAndValues ...string) *scene {
	s := newScene(t, 10, append(keysAndValues, "group-threads", "1")...)
	for i, title := range []string{"coffee", "juice", "water"} {
		s.start(s.owner, title)
		if i == 0 {
			s.set("group-threads", "100")
		}
	}
	require.Equal(t, []board.GroupID{1, 2, 1, 2}, s.holders())
	return s
}

func (s *scene) holders() (holders []board.GroupID) {
	for _, thread := range s.auditor.threads {
		holders = append(holders, s.auditor.roster(thread).Group)
	}
	return holders
}

// addManagers makes two new peers managers.
func (s *scene) addManagers() *scene {
	for range 2 {
		n := s.addNode(s.newKey())
		n.start()
		s.appoint(n, true)
	}
	s.pass(time.Second)
	return s
}

func (s *scene) appoint(n *node, add bool) {
	s.perform(s.owner, "a change of managers", func(ctx context.Context, p *person) error {
		p.appoint(ctx, n, add)
		return nil
	})
	require.NoError(s.t, s.failure)
}

func (s *scene) cutOff(n *node, from []*node, lasting time.Duration) {
	for _, other := range from {
		s.cut(n, other, lasting)
		s.cut(other, n, lasting)
	}
}

func (s *scene) idle() *node {
	for _, n := range s.nodes[1:] {
		if s.roster().Place(n.peer()) < 0 {
			return n
		}
	}
	return nil
}

// holding returns the nodes whose stores have some text anywhere.
func (s *scene) holding(text string) (nodes []*node) {
	for _, n := range s.nodes {
		found := false
		require.NoError(s.t, n.disk.Scan(nil, nil, func(_, value []byte) bool {
			found = bytes.Contains(value, []byte(text))
			return !found
		}))
		if found {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// manners are the ways to die, each with its chance that others are told.
var manners = map[string]float64{"killed": 1, "power_cut": 0}

// kill is for good, but a sole manager is back after a second.
func (s *scene) kill(victim *node) {
	if victim.crash(); victim.isManager() {
		s.pass(time.Second)
		victim.start()
	}
}

func (s *scene) restore(from backup) {
	s.manager.restore(from)
	s.manager.start()
	s.pass(10 * time.Millisecond)
}
