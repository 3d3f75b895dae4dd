//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// cabinetSize is the fewest managers that outlive one of them.
const cabinetSize = 3

// foundWithCabinet starts three managers and a group, and one thread.
func foundWithCabinet(t *testing.T) (*network, alias) {
	t.Helper()
	n := foundWithGroup(t, tcp)
	n.formCabinet(n.addPeer("--no-serve"))
	return n, n.witness.newThread("Tea").Thread
}

// formCabinet adds managers until there are three. Any of them may die, so the
// checks get another witness.
func (n *network) formCabinet(witness *home) {
	n.t.Helper()
	for n.witness = witness; len(n.managers) < cabinetSize; {
		n.addManager()
	}
	n.awaitCabinet()
	n.renewInvite()
}

// addManager joins a new peer, and makes it a manager.
func (n *network) addManager() {
	n.t.Helper()
	h := n.newHome("manager")
	h.start("--join", n.invite, "--listen", h.listen(n.transport), "--no-serve")
	n.awaitStatus(h.name+" resting", func(s status) bool { return slices.Contains(s.Resting, h.Peer) })
	n.manager.run("admin", "add-manager", h.short())
	n.managers = append(n.managers, h)
}

func (n *network) removeManager(h *home) {
	n.t.Helper()
	n.manager.run("admin", "remove-manager", h.short())
	n.managers = slices.DeleteFunc(n.managers, func(other *home) bool { return other == h })
}

func (n *network) replaceDeadManager() {
	n.t.Helper()
	n.removeManager(find(n.t, n.managers, func(h *home) bool { return !h.peer.running() }))
	n.renewInvite()
	n.formCabinet(n.witness)
}

// checkCabinet returns the leader if all the managers run and vote. It asks each
// of them first, since a leader takes a moment to notice that one has lost its records.
func (n *network) checkCabinet() (leader *home, _ error) {
	n.t.Helper()
	for _, h := range n.managers {
		if metrics, _, err := h.fetch(http.MethodGet, "/metrics", nil); err != nil {
			return nil, err
		} else if !strings.Contains(metrics, "\nkairan_manager_has_leader 1\n") {
			return nil, fmt.Errorf("%s knows of no leader", h.name)
		}
	}
	current := n.status()
	leaders, followers := n.seated(current, "leading"), n.seated(current, "following")
	if len(leaders) != 1 || len(followers) != len(n.managers)-1 {
		return nil, fmt.Errorf("want %d managers that vote, got %+v", len(n.managers), current)
	}
	return leaders[0], nil
}

func (n *network) seated(s status, state string) (homes []*home) {
	for _, h := range n.managers {
		if slices.Contains(s.Seats, seat{h.Peer, state}) {
			homes = append(homes, h)
		}
	}
	return homes
}

func (n *network) awaitCabinet() (leader *home) {
	n.t.Helper()
	await(n.t, func() (err error) {
		leader, err = n.checkCabinet()
		return err
	})
	return leader
}

func (n *network) othersThan(manager *home) []*home {
	return slices.DeleteFunc(slices.Clone(n.managers), func(h *home) bool { return h == manager })
}

// requireManaged asks for all that takes a manager: a newcomer joins and starts a
// thread, and a new volunteer makes up for a thread's dead main. Then it checks every copy.
func (n *network) requireManaged(thread alias) {
	n.t.Helper()
	newcomer := n.addClient()
	newcomer.newThread("From " + newcomer.name)

	n.awaitFullGroups()
	n.addIdlePeer()
	main := n.members(thread)[0]
	main.kill()
	n.volunteers--
	require.GreaterOrEqual(n.t, newcomer.post(thread, "without "+main.name).Copies, 2)
	n.awaitFullGroups()
	require.NotContains(n.t, n.members(thread), main)

	n.owners()
	n.verify()
	n.awaitArchive()
}
