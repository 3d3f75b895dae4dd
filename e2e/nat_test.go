//go:build linux && nat

package e2e

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const managerPort = 4001

// A diagnosis is what `kairan doctor` prints.
type diagnosis struct {
	Access  string   `json:"access"`
	Outside string   `json:"outside"`
	Open    []string `json:"open"`
	Mapped  []string `json:"mapped"`
	Relays  []peerID `json:"relays"`
	Routes  []route  `json:"routes"`
	Advice  []struct {
		Problem string `json:"problem"`
	} `json:"advice"`
}

type route struct {
	Peer    peerID `json:"peer"`
	Path    string `json:"path"`
	Address string `json:"address"`
	Relay   peerID `json:"relay"`
}

func (d diagnosis) routeTo(h *home) route {
	if at := slices.IndexFunc(d.Routes, func(r route) bool { return r.Peer == h.Peer }); at >= 0 {
		return d.Routes[at]
	}
	return route{}
}

// awaitDiagnosis waits until the home's running peer finds what is wanted.
func (h *home) awaitDiagnosis(want string, holds func(diagnosis) bool) (last diagnosis) {
	h.t.Helper()
	await(h.t, func() error {
		output, err := h.request(http.MethodGet, "/doctor", nil)
		require.NoError(h.t, err)
		if last, err = decodeOne[diagnosis](output); err != nil || !holds(last) {
			return fmt.Errorf("want %s from %s, got %s", want, h.name, output)
		}
		return nil
	})
	return last
}

func (h *home) awaitPath(to *home, path string) route {
	h.t.Helper()
	return h.awaitDiagnosis(path+" to "+to.name, func(d diagnosis) bool { return d.routeTo(to).Path == path }).routeTo(to)
}

// A town is a network whose manager is behind a forwarded port, under a name.
type town struct {
	*network
	internet *internet
	routers  map[*home]*router
}

func foundTown(in *internet) *town {
	in.t.Helper()
	r := in.addRouter(keepsPorts)
	pc := r.addComputer()
	r.forward("tcp", managerPort, pc)
	r.forward("udp", managerPort, pc)
	in.name(r)
	w := newTown(in, pc, append(listenOn(managerPort), "--announce", boardName)...)
	w.renewInvite()
	return w
}

func newTown(in *internet, pc *computer, flags ...string) *town {
	in.t.Helper()
	n := newNetwork(in.t, "")
	n.install(pc.house(n, "manager"))
	n.manager.start(append([]string{"--new", "Test"}, flags...)...)
	return &town{network: n, internet: in, routers: map[*home]*router{n.manager: pc.router}}
}

// settle joins a running peer on a computer.
func (w *town) settle(pc *computer, flags ...string) *home {
	w.t.Helper()
	h := pc.house(w.network, "peer")
	w.routers[h] = pc.router
	h.start(append([]string{"--join", w.invite}, flags...)...)
	return h
}

// settleBehind is settle behind a router of the peer's own.
func (w *town) settleBehind(kind string) *home {
	w.t.Helper()
	return w.settle(w.internet.addRouter(kind).addComputer())
}

// addVisitor joins a home that runs no peer, behind the hardest kind of router.
func (w *town) addVisitor() *home {
	w.t.Helper()
	h := w.internet.addRouter(randomizesPorts).addComputer().house(w.network, "client")
	h.run("join", w.invite)
	return h
}

// milestone marks in the log how long the story has taken.
func milestone(t *testing.T, began time.Time, what string) {
	t.Helper()
	t.Logf("%5.1f s: %s", time.Since(began).Seconds(), what)
}

func TestNATGroupOfHomeNetworks(t *testing.T) {
	onInternet(t, func(in *internet) {
		began := time.Now()
		w := foundTown(in)
		aki, ben, cho := w.settleBehind(keepsPorts), w.settleBehind(keepsPorts), w.settleBehind(randomizesPorts)
		w.awaitFullGroups()
		milestone(t, began, "the group has formed")

		visitor := w.addVisitor()
		tea := visitor.newThread("Tea").Thread
		for _, h := range []*home{aki, ben, cho, visitor} {
			require.NoError(t, w.checkCopies(h.post(tea, "from "+h.name)))
		}
		for _, member := range []*home{aki, ben, cho} {
			require.NoError(t, w.ledger.check(tea, visitor.read(tea, "--from", string(member.Peer))))
		}
		milestone(t, began, "all have posted, and a command has read from each")

		assert.Contains(t, aki.awaitPath(ben, "punched").Address, w.routers[ben].outside)
		assert.Equal(t, w.manager.Peer, aki.awaitPath(cho, "relayed").Relay)
		for h, access := range map[*home]string{w.manager: "direct", aki: "punching", cho: "relay"} {
			found := h.awaitDiagnosis(access, func(d diagnosis) bool { return d.Access == access })
			assert.Equal(t, w.routers[h].outside, found.Outside)
		}
		assert.Equal(t, "relayed", one[diagnosis](visitor, "doctor").routeTo(aki).Path)
		milestone(t, began, "the paths are as the routers allow")

		bulk := w.postBulk()
		w.requireCarried(bulk, aki, cho, w.manager)
		w.requireCarried(bulk, aki, ben, ben)
		milestone(t, began, "the bulk has gone through the relay, and past it")

		main := w.members(tea)[0]
		stop := keepDoing(t, w.manager.chatter(tea, 250*time.Millisecond))
		w.routers[main].unplug()
		w.awaitStatus("a group without its main", func(s status) bool { return !s.Groups[0].has(main) && s.Groups[0].Trouble == "" })
		visitor.post(tea, "during the partition")
		w.routers[main].plugIn()
		w.awaitFullGroups()
		main.post(tea, "after the partition")
		milestone(t, began, "the partition has healed")

		w.routers[aki].renumber()
		aki.post(tea, "from a new address")
		ben.awaitDiagnosis("a hole to the new address", func(d diagnosis) bool {
			return d.routeTo(aki).Path == "punched" && containsIP(d.routeTo(aki).Address, w.routers[aki].outside)
		})
		w.awaitFullGroups()
		stop()
		w.verify()
		milestone(t, began, "nothing was lost to a change of address")
	})
}

func containsIP(address, ip string) bool { return strings.HasPrefix(address, "/ip4/"+ip+"/") }

// bulkBytes is how much of a bulk thread no compression can save.
const bulkBytes = 20 << 20

func (w *town) postBulk() alias {
	const posters, randomBytes = 8, 24 << 10 // which spell the longest text
	thread := w.manager.newThread("Bulk").Thread
	var posting sync.WaitGroup
	for range posters {
		posting.Go(func() {
			noise := make([]byte, randomBytes)
			for range bulkBytes/randomBytes/posters + 1 {
				_, _ = rand.Read(noise) // never fails
				_, err := w.manager.postByAPI(thread, draft{Text: base64.StdEncoding.EncodeToString(noise)})
				assert.NoError(w.t, err)
			}
		})
	}
	posting.Wait()
	w.awaitFullGroups()
	return thread
}

// requireCarried reads a bulk thread from one member, and has the reader's router
// say from where it came.
func (w *town) requireCarried(bulk alias, reader, source, carrier *home) {
	w.t.Helper()
	before, began := w.routers[reader].received(w.routers[carrier]), time.Now()
	posts, err := reader.readByAPI(bulk, "from="+string(source.Peer))
	took := time.Since(began)
	require.NoError(w.t, err)
	require.NoError(w.t, w.ledger.check(bulk, posts))
	carried := w.routers[reader].received(w.routers[carrier]) - before
	require.GreaterOrEqual(w.t, carried, bulkBytes, "from %s to %s by way of %s", source.name, reader.name, carrier.name)
	w.t.Logf("%d bytes from %s to %s by way of %s in %v", carried, source.name, reader.name, carrier.name, took)
}

func TestNATVolunteerRelaysWhileTheManagerIsAway(t *testing.T) {
	onInternet(t, func(in *internet) {
		const port = 5001
		w := foundTown(in)
		pc := in.addRouter(keepsPorts).addComputer()
		pc.router.forward("tcp", port, pc)
		open := w.settle(pc, listenOn(port)...)
		found := open.awaitDiagnosis("its open port", func(d diagnosis) bool { return d.Access == "direct" })
		assert.Equal(t, []string{fmt.Sprintf("/ip4/%s/tcp/%d", pc.router.outside, port)}, found.Open)

		shut := []*home{w.settleBehind(randomizesPorts), w.settleBehind(randomizesPorts)}
		w.awaitFullGroups()
		for _, h := range shut {
			h.awaitDiagnosis("a place at the volunteer", func(d diagnosis) bool { return slices.Contains(d.Relays, open.Peer) })
		}
		visitor := w.addVisitor()
		tea := visitor.newThread("Tea").Thread

		w.routers[w.manager].unplug()
		await(t, func() error {
			_, err := visitor.try("read", string(tea), "--fresh")
			return err
		})
		assert.Equal(t, replicas, visitor.post(tea, "without the manager").Copies)
		for _, h := range shut {
			require.NoError(t, w.ledger.check(tea, visitor.read(tea, "--from", string(h.Peer))))
		}
		assert.Equal(t, open.Peer, shut[0].awaitPath(shut[1], "relayed").Relay)
		_, err := visitor.try("doctor")
		requireExit(t, exitRefused, err)
		assert.ErrorContains(t, err, "no manager answers")
	})
}

func TestNATManyPeersBehindOneAddress(t *testing.T) {
	onInternet(t, func(in *internet) {
		const crowd = 10 // libp2p's own limits are 8 connections and 8 reservations
		w := foundTown(in)
		campus := in.addRouter(keepsPorts)
		first, second, leaver := w.settle(campus.addComputer()), w.settle(campus.addComputer()), w.settleBehind(keepsPorts)
		w.awaitFullGroups()
		tea := first.newThread("Tea").Thread
		// The router passes nothing from inside back in, so only the LAN is direct.
		first.awaitDiagnosis("a path on the LAN", func(d diagnosis) bool {
			way := d.routeTo(second)
			return way.Relay == "" && containsIP(way.Address, "192.168.1.3")
		})

		for range crowd {
			w.settle(campus.addComputer()).post(tea, w.newText())
		}
		hard, easy := w.settleBehind(randomizesPorts), w.settleBehind(keepsPorts)
		hard.awaitDiagnosis("a check", func(d diagnosis) bool { return d.Access == "relay" })
		var asking sync.WaitGroup
		for _, h := range w.homes[1:] {
			asking.Go(func() {
				found, err := decodeReply[diagnosis](h.request(http.MethodGet, "/doctor", nil))
				if assert.NoError(t, err) {
					assert.Contains(t, found[0].Relays, w.manager.Peer, h.name)
				}
			})
		}
		asking.Wait()
		w.awaitStatus("all idle", func(s status) bool { return len(s.Idle) == crowd+2 })

		leaver.stop()
		assert.True(t, w.awaitFullGroups()[0].has(easy), "the newest peer is elsewhere, and needs no relay")
		easy.stop()
		assert.True(t, w.awaitFullGroups()[0].has(hard), "another address counts for more than a relay")
		w.verify()
	})
}

func TestNATManagerMovesWithItsName(t *testing.T) {
	onInternet(t, func(in *internet) {
		w := foundTown(in)
		peer, visitor := w.settleBehind(randomizesPorts), w.addVisitor()
		tea := peer.newThread("Tea").Thread

		w.routers[w.manager].renumber()
		in.name(w.routers[w.manager])
		peer.awaitDiagnosis("the new address", func(d diagnosis) bool {
			return containsIP(d.routeTo(w.manager).Address, w.routers[w.manager].outside)
		})
		visitor.post(tea, "at the new address")
		w.verify()

		in.name(w.routers[peer])
		w.manager.awaitDiagnosis("a wrong name", func(d diagnosis) bool {
			return len(d.Advice) == 1 && d.Advice[0].Problem == "this peer announces "+boardName+", but others see it at "+w.routers[w.manager].outside
		})
	})
}
