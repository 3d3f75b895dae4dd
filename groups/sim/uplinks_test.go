package sim

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups/client"
)

var longText = strings.Repeat("x", board.MaxTextBytes)

func TestSlowUplinksCostNeitherEvictionsNorErrors(t *testing.T) {
	loads := map[string]func(*scene){
		"long posts": func(s *scene) {
			for range 5 {
				s.write(s.owner, longText)
				s.pass(20 * time.Second)
			}
		},
		"bursts of them": func(s *scene) {
			for range 3 * 5 {
				p := s.addPerson(false)
				p.do(func(ctx context.Context) {
					_, err := p.client.Post(ctx, s.thread.alias, client.Draft{Content: board.Content{Text: longText}})
					assert.NoError(s.t, err)
				})
				if len(s.people)%5 == 0 {
					s.pass(40 * time.Second)
				}
			}
			s.pass(40 * time.Second)
		},
		"long reads": func(s *scene) {
			for range 3 {
				_, err := s.readAs(s.addPerson(false), plainly)
				require.NoError(s.t, err)
			}
		},
		"a newcomer's copy": func(s *scene) {
			s.keepPosting(2 * time.Second)
			s.set("replicas", "4")
			s.await("a fourth member", func() bool { return len(s.roster().Full()) == 4 })
		},
	}
	internet := weather{delay: 15 * time.Millisecond, jitter: 2 * time.Millisecond, sync: time.Millisecond, slowSync: 3 * time.Millisecond}
	for name, load := range loads {
		for _, link := range []struct{ kbit, bufferMs int }{{400, 0}, {1000, 0}, {1000, 600}, {5000, 600}} {
			if link.kbit < 1000 && name == "bursts of them" {
				continue // pings then queue for longer than any patience; docs/protocol.md states the limit
			}
			t.Run(fmt.Sprintf("%s at %d kbit with %d ms of buffer", name, link.kbit, link.bufferMs), func(t *testing.T) {
				t.Parallel()
				s := newSceneIn(t, internet, 4)
				s.write(s.owner, slices.Repeat([]string{longText}, 30)...)
				s.pass(archiveLag)
				for _, n := range s.nodes[1:] {
					n.uplink = &uplink{bytesPerSecond: link.kbit * 1000 / 8, buffer: time.Duration(link.bufferMs) * time.Millisecond}
				}
				load(s)
				assert.False(t, s.noted("does not answer"), s.auditor.notes)
			})
		}
	}
}
