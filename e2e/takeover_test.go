//go:build unix

package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPriorityTwoTakesOverAndAnIdlePeerRefills(t *testing.T) {
	t.Parallel()
	for _, election := range []string{"bully", "ring"} {
		for name, absence := range absences {
			t.Run(election+"/"+name, func(t *testing.T) {
				t.Parallel()
				n := found(t, tcp)
				n.set("election", election)
				n.addGroup()
				idle, client := n.addIdlePeer(), n.addClient()
				thread := client.newThread("Tea").Thread
				members := n.members(thread)
				main, second, third := members[0], members[1], members[2]

				stopPosting := n.manager.keepPosting(thread)
				absence.begin(main)
				require.GreaterOrEqual(t, client.post(thread, "during the takeover").Copies, 2)
				n.manager.awaitLog(fmt.Sprintf("is now %[2]s → %[3]s: %[1]s does not answer; %[2]s was elected", main.short(), second.short(), third.short()))
				n.manager.awaitLog(fmt.Sprintf("is now %s → %s → %s:", second.short(), third.short(), idle.short()))
				n.awaitMorePosts(thread)
				stopPosting()

				n.awaitFullGroups()
				require.Equal(t, replicas, client.post(thread, "after the refill").Copies)
				n.verify()
			})
		}
	}
}

func TestThoseBehindMoveUpAndAReturningPeerStandsLast(t *testing.T) {
	t.Parallel()
	for place, role := range []string{"main", "first sub", "last sub"} {
		for name, absence := range absences {
			t.Run(role+"/"+name, func(t *testing.T) {
				t.Parallel()
				n := foundWithGroup(t, tcp)
				thread := n.manager.newThread("Tea").Thread
				members := n.members(thread)
				absent := members[place]
				rest := slices.Delete(members, place, place+1)

				absence.begin(absent)
				require.Equal(t, len(rest), n.manager.post(thread, "without the "+role).Copies)
				n.awaitRing(rest...)
				n.verify()

				absence.end(absent)
				require.GreaterOrEqual(t, absent.post(thread, "as I return").Copies, len(rest))
				n.awaitRing(append(rest, absent)...)
				require.Equal(t, replicas, absent.post(thread, "back again").Copies)
				n.verify()
			})
		}
	}
}
