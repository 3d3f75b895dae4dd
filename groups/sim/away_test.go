package sim

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups/client"
	"kairan/groups/wire"
)

func TestANewcomerDoesWithoutTheManager(t *testing.T) {
	for manner, tidy := range manners {
		t.Run(manner, func(t *testing.T) {
			s := newTwoGroups(t)
			require.NoError(t, s.move(s.thread, 2))
			s.pass(100 * time.Millisecond)
			s.weather.tidyDeaths = tidy
			s.manager.crash()
			for _, thread := range s.auditor.threads {
				p := s.addPerson(false)
				require.NoError(t, s.act(p, func(ctx context.Context) error {
					p.write(ctx, thread, "hello")
					return p.read(ctx, thread, freshly)
				}))
				assert.EqualValues(t, 2, thread.seen[p])
			}

			p := s.addPerson(false)
			assert.ErrorContains(t, s.act(p, func(ctx context.Context) error {
				return p.client.Read(ctx, board.Alias{Board: board.General, Key: 1_000_000_000}, plainly, nil)
			}), "no peer that answers has general/1000000000")
			assert.ErrorContains(t, s.act(p, func(ctx context.Context) error {
				_, err := p.client.NewThread(ctx, board.General, "new", client.Draft{Content: board.Content{Text: "x"}, Timeout: time.Second})
				return err
			}), "cannot reach the network's manager")
		})
	}
}

func TestAnOldRouteHealsWithoutTheManager(t *testing.T) {
	s := newTwoGroups(t)
	p := s.addPerson(false)
	s.write(p, "before")
	require.NoError(t, s.split(1))
	require.NoError(t, s.absorb(3))
	require.NoError(t, s.absorb(4))
	s.pass(100 * time.Millisecond)
	s.manager.crash()
	s.blackout(s.ring, time.Hour, time.Hour)
	s.write(p, "after")
}

func TestTheAtlasOutlivesARestart(t *testing.T) {
	s := newScene(t, 4)
	idle := s.idle()
	s.blackout(s.nodes, time.Hour, time.Hour)
	idle.start()
	p := s.addPerson(false)
	require.NoError(t, s.act(p, func(ctx context.Context) error {
		settings, err := p.client.Settings(ctx)
		assert.Equal(t, s.settings, settings)
		return err
	}))
}

func TestAnOldRecordNeverReplacesANewerOne(t *testing.T) {
	s := newScene(t, 3)
	consult := &wire.Request{Kind: &wire.Request_Consult{Consult: &wire.Survey{}}}
	caller := s.owner.caller()
	old := s.answer(s.ring[0], caller, consult)
	s.set("max-posts", "77")
	s.pass(time.Second)

	// A peer is sent the old records as if they were news, and a client is served them.
	s.manager.send(s.ring[1], &wire.Message{
		Reign: s.auditor.reign,
		Atlas: &wire.Atlas{Charter: old.GetCharter(), Rosters: old.GetRosters()},
		Kind:  &wire.Message_Assignment{Assignment: &wire.Assignment{}},
	})
	s.manager.crash()
	s.pass(time.Second)
	kept := s.answer(s.ring[1], caller, consult)
	assert.NotEqual(t, old.GetCharter(), kept.GetCharter())
	assert.Equal(t, [][]byte{s.roster().Seal}, kept.GetRosters())
	for _, n := range s.ring {
		n.lie = func(response *wire.Response) { response.Charter, response.Rosters = old.GetCharter(), old.GetRosters() }
	}
	s.owner.newClient()
	require.NoError(t, s.act(s.owner, func(ctx context.Context) error {
		settings, err := s.owner.client.Settings(ctx)
		assert.EqualValues(t, 77, settings.MaxPosts)
		return err
	}))
}

func TestARingThatNeedsTheManagersRelayWaitsForIt(t *testing.T) {
	s := newScene(t, 3)
	s.cutOff(s.ring[0], s.ring[1:2], time.Hour)
	s.write(s.owner, "relayed")
	s.manager.crash()
	assert.ErrorContains(t, s.act(s.owner, func(ctx context.Context) error { return s.post(ctx, s.owner, 6*time.Second) }), "only through the manager")
	s.manager.start()
	s.write(s.owner, "relayed again")
}
