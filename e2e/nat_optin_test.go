//go:build linux && nat

package e2e

import (
	byteorder "encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"os/exec"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A portMapper is a router's NAT-PMP service (RFC 6886).
type portMapper struct {
	router             *router
	requests, releases atomic.Int32
}

func (r *router) offerPortMapping() *portMapper {
	m := &portMapper{router: r}
	var socket *net.UDPConn
	require.NoError(r.t, r.within(func() (err error) {
		socket, err = net.ListenUDP("udp4", &net.UDPAddr{Port: 5351})
		return err
	}))
	r.t.Cleanup(func() { _ = socket.Close() })
	go func() {
		for request := make([]byte, 12); ; {
			_, from, err := socket.ReadFromUDPAddrPort(request)
			if err != nil {
				return
			}
			m.requests.Add(1)
			_, _ = socket.WriteToUDPAddrPort(m.answer(request, from.Addr()), from)
		}
	}()
	return m
}

func (m *portMapper) answer(request []byte, from netip.Addr) []byte {
	const isAnswer = 128
	header := []byte{0, request[1] + isAnswer, 0, 0, 0, 0, 0, 0} // version, operation, success, uptime
	protocol, mapping := map[byte]string{1: "udp", 2: "tcp"}[request[1]]
	if !mapping {
		return append(header, netip.MustParseAddr(m.router.outside).AsSlice()...)
	}
	inside, outside, life := byteorder.BigEndian.Uint16(request[4:]), byteorder.BigEndian.Uint16(request[6:]), byteorder.BigEndian.Uint32(request[8:])
	change := fmt.Sprintf("add rule ip home forwarded iifname wan %s dport %d dnat to %s:%d", protocol, outside, from, inside)
	if life == 0 {
		change = "flush chain ip home forwarded"
		m.releases.Add(1)
	}
	line := append(m.router.wrapper(), "nft", change)
	assert.NoError(m.router.t, exec.Command(line[0], line[1:]...).Run())
	return append(header, request[4:]...)
}

func TestNATPortMapping(t *testing.T) {
	onInternet(t, func(in *internet) {
		r := in.addRouter(keepsPorts)
		mapper := r.offerPortMapping()
		w := newTown(in, r.addComputer())
		w.manager.awaitLog("warning: invites work only on this LAN")
		w.manager.awaitDiagnosis("advice on invites", func(d diagnosis) bool { return len(d.Advice) == 1 })
		w.manager.stop()
		assert.Zero(t, mapper.requests.Load(), "the router is left alone unless asked")

		mapped := func(d diagnosis) bool { return len(d.Mapped) == 2 && len(d.Advice) == 0 }
		w.manager.start("--port-map")
		before := w.manager.awaitDiagnosis("two mapped ports", mapped).Mapped
		w.renewInvite()
		visitor := w.addVisitor()
		tea := visitor.newThread("Tea").Thread

		w.manager.stop()
		assert.EqualValues(t, len(before), mapper.releases.Load())
		w.manager.start()
		assert.Equal(t, before, w.manager.awaitDiagnosis("two mapped ports", mapped).Mapped, "invites must go on working")
		visitor.post(tea, "after a restart")
	})
}

func TestNATDiscoveryOnTheLAN(t *testing.T) {
	onInternet(t, func(in *internet) {
		r := in.addRouter(keepsPorts)
		r.nft(`add counter ip home discovery
			add rule ip home own udp dport { 1900, 5351, 5353 } counter name discovery`)
		r.run("ip address add 224.0.0.251/32 dev lan autojoin")
		discovery := func() string { return r.run("nft list counter ip home discovery") }
		here, there := r.addComputer(), r.addComputer()
		w := newTown(in, here)
		w.renewInvite()
		peer := w.settle(there)
		tea := peer.newThread("Tea").Thread
		w.manager.stop()
		peer.stop()
		assert.Contains(t, discovery(), "packets 0 ", "the LAN is left alone unless asked")

		// Now neither knows where the other is.
		here.renumber()
		there.renumber()
		w.manager.start("--lan")
		peer.start("--lan")
		assert.True(t, containsIP(peer.awaitPath(w.manager, "direct").Address, here.address))
		peer.post(tea, "found again")
		assert.NotContains(t, discovery(), "packets 0 ")
	})
}
