//go:build unix && chaos

package e2e

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var (
	chaosTime = flag.Duration("chaos", 20*time.Second, "how long TestChaos does harm")
	chaosSeed = flag.Uint64("seed", 1+rand.Uint64N(1e9), "the seed of its choices; their timing is the machine's")
)

const (
	chaosGroups    = 2
	chaosThreads   = 2 * chaosGroups  // posted to at any time
	chaosSpares    = 2                // idle volunteers
	faultsAtLeast  = 6 * time.Second  // apart, on average
	coupsAtLeast   = 20 * time.Second // likewise, for the faults of managers
	neverANewGroup = "1000000"
)

func TestChaos(t *testing.T) {
	fmt.Printf("Chaos for %s, with seed %d\n", *chaosTime, *chaosSeed)
	n := foundWithGroup(t, tcp)
	for range (chaosGroups-1)*replicas + chaosSpares {
		n.addIdlePeer()
	}
	volunteers := n.homes[1:]
	n.set("rate", "0")
	n.set("max-posts", "10000")
	n.set("group-threads", fmt.Sprint(chaosThreads/chaosGroups))
	crowd := newRovingCrowd(n)
	require.Len(t, n.awaitFullGroups(), chaosGroups)
	n.set("group-threads", neverANewGroup)
	n.delegate()

	stopCrowd := crowd.start()
	owner := &restlessOwner{home: n.manager, choices: rand.New(rand.NewPCG(*chaosSeed, math.MaxUint64))}
	stopOwner := keepDoing(t, habit{ownerPace, owner.act})
	nemesis := newNemesis(n, volunteers, n.managers)
	nemesis.run(*chaosTime)
	owner.awaitRound()
	stopOwner()
	stopCrowd()
	fmt.Printf("%s\n%s\n%d scripts, %s\n", nemesis, owner, crowd.scripts.Load(), crowd)

	require.NoError(t, crowd.history.check())
	n.awaitCabinet()
	n.awaitFullGroups()
	n.owners()
	n.verify()
	n.awaitArchive()
	n.manager.run("verify")
	require.GreaterOrEqual(t, nemesis.members.total(), int(*chaosTime/faultsAtLeast), "too few faults")
	require.GreaterOrEqual(t, nemesis.managers.total(), int(*chaosTime/coupsAtLeast), "too few faults of managers")
	if !t.Failed() {
		fmt.Println("OK: the history is linearizable, and every copy holds each post once, at its receipt's number.")
	}
}

// delegate leaves the network to three other managers. The owner's peer, which
// gives the commands and is the witness, can then be spared.
func (n *network) delegate() {
	n.t.Helper()
	n.manager.stop()
	n.manager.start("--no-serve")
	for range cabinetSize {
		n.addManager()
	}
	n.removeManager(n.manager)
	n.awaitCabinet()
	n.renewInvite()
}
