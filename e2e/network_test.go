//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"kairan/internal/loopback"
)

// A transport is what follows the IP address in a multiaddr.
type transport string

const (
	tcp  transport = "/tcp/0"
	quic transport = "/udp/0/quic-v1"
)

// replicas is the size of a group in a new network.
const replicas = 3

// A network is a manager and the homes that have joined it.
type network struct {
	t          testing.TB
	dir        string
	transport  transport
	invite     string
	manager    *home   // the owner's home, whose peer is the first manager
	managers   []*home // all that are now, dead or alive
	witness    *home   // whose API the checks ask
	homes      []*home // the manager's first
	volunteers int
	processes  []*process
	ledger     ledger
	texts      atomic.Int64 // made so far
}

// found starts a network of one peer. All its peers listen on the given transport.
func found(t testing.TB, over transport) *network {
	t.Helper()
	return foundAs(t, "Test", over)
}

// foundAs is found with a name for the network, and more flags for its manager.
func foundAs(t testing.TB, name string, over transport, flags ...string) *network {
	t.Helper()
	n := newNetwork(t, over)
	n.install(n.newHome("manager"))
	n.manager.start(append([]string{"--new", name, "--listen", n.manager.listen(over)}, flags...)...)
	n.renewInvite()
	return n
}

// newNetwork makes a network without any home.
func newNetwork(t testing.TB, over transport) *network {
	t.Helper()
	require.NoError(t, build())
	n := &network{t: t, dir: t.TempDir(), transport: over, ledger: ledger{entries: map[alias][]entry{}}}
	t.Cleanup(n.finish)
	return n
}

// install takes a home for the owner's, and its peer for the only manager.
func (n *network) install(h *home) { n.manager, n.managers, n.witness = h, []*home{h}, h }

// renewInvite makes an invite with the addresses of the moment.
func (n *network) renewInvite() {
	n.t.Helper()
	n.invite = one[invitation](n.manager, "invite").Invite
}

// foundWithGroup starts a manager and one full group of volunteers.
func foundWithGroup(t testing.TB, over transport) *network {
	t.Helper()
	n := found(t, over)
	n.addGroup()
	return n
}

// addGroup joins enough volunteers for a group, and waits until they run it.
func (n *network) addGroup() {
	n.t.Helper()
	for range replicas {
		n.addPeer()
	}
	n.awaitFullGroups()
}

// addIdlePeer joins a volunteer that no group needs yet.
func (n *network) addIdlePeer() *home {
	n.t.Helper()
	h := n.addPeer()
	n.awaitStatus(h.name+" idle", func(s status) bool { return slices.Contains(s.Idle, h.Peer) })
	return h
}

func (n *network) newHome(role string) *home {
	name := fmt.Sprintf("%s%d", role, len(n.homes))
	h := &home{t: n.t, network: n, name: name, dir: filepath.Join(n.dir, name), ip: loopback.IP()}
	n.homes = append(n.homes, h)
	return h
}

// addPeer joins a running peer, which volunteers unless its flags decline.
func (n *network) addPeer(flags ...string) *home {
	n.t.Helper()
	h := n.newHome("peer")
	if !slices.Contains(flags, "--no-serve") {
		n.volunteers++
	}
	h.start(append([]string{"--join", n.invite, "--listen", h.listen(n.transport)}, flags...)...)
	return h
}

// addClient joins a home that runs no peer.
func (n *network) addClient() *home {
	n.t.Helper()
	h := n.newHome("client")
	h.run("join", n.invite)
	return h
}

func (n *network) set(key, value string) {
	n.t.Helper()
	n.manager.run("admin", "set", key, value)
}

// status asks the witness's API, with no process to start.
func (n *network) status() status {
	n.t.Helper()
	output, err := n.witness.request(http.MethodGet, "/status", nil)
	require.NoError(n.t, err)
	current, err := decodeOne[status](output)
	require.NoError(n.t, err)
	return current
}

// list does likewise.
func (n *network) list() []listed {
	n.t.Helper()
	rows, err := decodeReply[listed](n.witness.request(http.MethodGet, "/threads", nil))
	require.NoError(n.t, err)
	return rows
}

// awaitStatus waits for a leading manager to give the status that is wanted, and returns it.
func (n *network) awaitStatus(want string, holds func(status) bool) (last status) {
	n.t.Helper()
	await(n.t, func() error {
		if last = n.status(); last.Trouble != "" || !holds(last) {
			return fmt.Errorf("want %s, got %+v", want, last)
		}
		return nil
	})
	return last
}

// awaitFullGroups waits until volunteers alone run every group, without trouble.
func (n *network) awaitFullGroups() []group {
	n.t.Helper()
	unsettled := func(g group) bool { return !n.isFull(g) }
	return n.awaitStatus("full groups of volunteers", func(s status) bool {
		return len(s.Groups) > 0 && !slices.ContainsFunc(s.Groups, unsettled)
	}).Groups
}

func (n *network) isFull(g group) bool {
	return len(g.Members) == replicas && len(g.Joining) == 0 && !slices.ContainsFunc(n.managers, g.has) && g.Trouble == ""
}

func (g group) has(h *home) bool { return slices.Contains(g.Members, h.Peer) }

// members returns the homes of the full members of a thread's group, main first.
func (n *network) members(thread alias) (members []*home) {
	n.t.Helper()
	row := find(n.t, n.list(), func(row listed) bool { return row.Thread == thread })
	holder := find(n.t, n.status().Groups, func(g group) bool { return g.ID == row.Group })
	for _, member := range holder.Members {
		members = append(members, n.homeOf(member))
	}
	require.NotEmpty(n.t, members, "the members of group %d", holder.ID)
	return members
}

func (n *network) homeOf(peer peerID) *home {
	n.t.Helper()
	return find(n.t, n.homes, func(h *home) bool { return h.Peer == peer })
}

// awaitRing waits until the first group is these members in this order, without trouble.
func (n *network) awaitRing(members ...*home) {
	n.t.Helper()
	var want []peerID
	for _, member := range members {
		want = append(want, member.Peer)
	}
	n.awaitStatus(fmt.Sprint("the ring ", want), func(s status) bool {
		g := s.Groups[0]
		return slices.Equal(g.Members, want) && len(g.Joining) == 0 && g.Trouble == ""
	})
}

func find[T any](t testing.TB, items []T, wanted func(T) bool) T {
	t.Helper()
	i := slices.IndexFunc(items, wanted)
	require.NotEqual(t, -1, i, "it is not among %+v", items)
	return items[i]
}

// finish ends every process, and shows their logs if the test has failed.
func (n *network) finish() {
	for _, p := range n.processes {
		p.finish(n.t)
	}
	if !n.t.Failed() {
		return
	}
	for _, h := range n.homes {
		n.t.Logf("%s is %q", h.name, h.Peer)
	}
	for _, p := range n.processes {
		n.t.Logf("%s\n%s", p.label, &p.stderr)
	}
}

// awaitRest waits for so many full groups, with nothing going on and every other volunteer idle.
func (n *network) awaitRest(groups int) status {
	n.t.Helper()
	return n.awaitStatus(fmt.Sprint(groups, " groups at rest"), func(s status) bool {
		return len(s.Groups) == groups && len(s.Idle)+groups*replicas == n.volunteers &&
			!slices.ContainsFunc(s.Groups, func(g group) bool { return !n.isFull(g) || len(g.Remarks) > 0 })
	})
}

// foundWithTwoGroups also starts threads, which alternate between the groups.
func foundWithTwoGroups(t *testing.T, threadCount int) (n *network, threads []alias) {
	t.Helper()
	n = foundWithGroup(t, tcp)
	for range replicas {
		n.addIdlePeer()
	}
	n.set("rate", "0")
	n.set("max-posts", "10000")
	n.set("group-threads", "1")
	for i := range threadCount {
		threads = append(threads, n.manager.newThread(fmt.Sprint("Thread ", i)).Thread)
	}
	n.awaitRest(2)
	owners := n.owners()
	require.NotEqual(t, owners[threads[0]], owners[threads[1]])
	return n, threads
}
