package sim

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/client"
)

var plainly, freshly = client.ReadOptions{}, client.ReadOptions{Fresh: true}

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
	s.perform(s.owner, "a thread", func(ctx context.Context, p *person) error {
		p.write(ctx, nil, "tea")
		return nil
	})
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

// A cue picks out a message.
type cue func(from *node, letter groups.Letter) bool

// at runs the world up to the first message that fits a cue.
func (s *scene) at(fits cue) (from, to *node) {
	s.t.Helper()
	s.auditor.listener = func(sender *node, letter groups.Letter) {
		if from == nil && fits(sender, letter) {
			from, to = sender, s.byPeer[letter.To]
		}
	}
	s.await("the cue", func() bool { return from != nil })
	s.auditor.listener = nil
	return from, to
}

// count returns how many messages fit a cue while something happens.
func (s *scene) count(fits cue, during func()) (count int) {
	s.auditor.listener = func(from *node, letter groups.Letter) {
		if fits(from, letter) {
			count++
		}
	}
	during()
	s.auditor.listener = nil
	return count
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
