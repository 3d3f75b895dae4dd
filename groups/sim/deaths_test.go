package sim

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"kairan/groups"
	"kairan/groups/wire"
)

// Each of these brings a scene to one state, and names those who have a part in it.
type cast map[string]*node

func batchSent(s *scene) cast {
	s.at(sendsPosts)
	return cast{"main": s.ring[0], "first_sub": s.ring[1], "last_sub": s.ring[2], "manager": s.manager}
}

func lastStampSent(s *scene) cast {
	s.at(sendsPosts)
	s.at(stamps(s.ring[2]))
	return cast{"main": s.ring[0], "last_sub": s.ring[2]}
}

func nominated(s *scene) cast {
	s.ring[0].crash()
	nominee, _ := s.at(reports((*wire.Holding).GetNominated))
	return cast{"nominee": nominee, "other_sub": s.ring[2], "manager": s.manager}
}

func opening(s *scene) cast {
	s.ring[0].crash()
	main, sub := s.at(func(_ *node, letter groups.Letter) bool {
		return letter.Message.GetRing().GetRound() != nil && letter.Message.GetRing().GetRoster() != nil
	})
	return cast{"main": main, "sub": sub, "manager": s.manager}
}

func copying(s *scene) cast {
	s.ring[2].crash()
	recruit, source := s.at(func(from *node, letter groups.Letter) bool {
		return letter.Message.GetRing().GetFetch() != nil && !from.isManager() && !slices.Contains(s.ring, from)
	})
	return cast{"recruit": recruit, "source": source, "main": s.ring[0], "manager": s.manager}
}

func joining(s *scene) cast {
	s.ring[2].crash()
	s.await("a joining member", func() bool { return len(s.roster().Joining()) > 0 })
	return cast{"joiner": s.byPeer[s.roster().Joining()[0]], "main": s.ring[0], "manager": s.manager}
}

func leaving(s *scene) cast {
	s.ring[0].leave()
	s.ring[1].leave()
	leaver, _ := s.at(reports((*wire.Holding).GetAtDoor))
	waiter := s.ring[1-slices.Index(s.ring, leaver)]
	return cast{"leaver": leaver, "waiter": waiter, "stayer": s.ring[2], "manager": s.manager}
}

// TestDeath is the table of docs/protocol.md. A volunteer dies for good, and the
// manager for a second. Each dies once as a killed process and once as a machine
// that loses power, while a writer posts and must see no error.
func TestDeath(t *testing.T) {
	states := []struct {
		name  string
		reach func(*scene) cast
		roles []string
	}{
		{"batch_sent", batchSent, []string{"main", "first_sub", "last_sub", "manager"}},
		{"last_stamp_sent", lastStampSent, []string{"main", "last_sub"}},
		{"nominated", nominated, []string{"nominee", "other_sub", "manager"}},
		{"opening", opening, []string{"main", "sub", "manager"}},
		{"copying", copying, []string{"recruit", "source", "main", "manager"}},
		{"joining", joining, []string{"joiner", "main", "manager"}},
		{"leaving", leaving, []string{"leaver", "waiter", "stayer", "manager"}},
	}
	for _, state := range states {
		for _, role := range state.roles {
			for manner, tidy := range manners {
				t.Run(fmt.Sprintf("%s/%s/%s", state.name, role, manner), func(t *testing.T) {
					t.Parallel()
					s := newScene(t, 6)
					s.keepPosting(100 * time.Millisecond)
					s.weather.tidyDeaths = tidy
					s.kill(state.reach(s)[role])
					s.await("the leavers to go", func() bool {
						return !slices.ContainsFunc(s.nodes, func(n *node) bool { return n.process != nil && n.leaving })
					})
					s.conclude()
				})
			}
		}
	}
}
