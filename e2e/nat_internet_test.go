//go:build linux && nat

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// boardName leads to the manager's router, by the sandbox's own /etc/hosts.
const boardName = "board.example.org"

// An internet is a bridge between routers, in a sandbox with no way out. Its
// addresses are public ones, since libp2p treats all others as a LAN's.
type internet struct {
	t         *testing.T
	hosts     string // stands in for /etc/hosts
	addresses int    // given out so far
}

// onInternet runs a test in a sandbox of its own.
func onInternet(t *testing.T, test func(*internet)) {
	if !sealed(t, "nsenter, nftables") {
		return
	}
	in := &internet{t: t, hosts: filepath.Join(t.TempDir(), "hosts")}
	in.shell(nil, `mount -t tmpfs none /run; touch %[1]s; mount --bind %[1]s /etc/hosts
		ip link add internet up type bridge`, in.hosts)
	test(in)
}

func (in *internet) shell(wrapper []string, format string, args ...any) string {
	in.t.Helper()
	line := slices.Concat(wrapper, []string{"sh", "-ec", fmt.Sprintf(format, args...)})
	output, err := exec.Command(line[0], line[1:]...).CombinedOutput()
	require.NoError(in.t, err, "%s\n%s", line, output)
	return string(output)
}

func (in *internet) newAddress() string {
	in.addresses++
	return fmt.Sprint("11.22.33.", in.addresses)
}

// name points boardName at a router.
func (in *internet) name(r *router) {
	require.NoError(in.t, os.WriteFile(in.hosts, []byte(r.outside+" "+boardName+"\n"), 0o600))
}

// A namespace is the network of a router or a computer.
type namespace string

func (ns namespace) path() string { return "/run/netns/" + string(ns) }

func (ns namespace) wrapper() []string { return []string{"nsenter", "--net=" + ns.path()} }

// within makes the sockets that open makes belong to the namespace.
func (ns namespace) within(open func() error) error {
	// The thread must come back: if it ended, so would the processes that it has started.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	own, err := os.Open("/proc/thread-self/ns/net")
	if err != nil {
		return err
	}
	defer own.Close()
	other, err := os.Open(ns.path())
	if err != nil {
		return err
	}
	defer other.Close()
	if err := unix.Setns(int(other.Fd()), unix.CLONE_NEWNET); err != nil {
		return err
	}
	defer unix.Setns(int(own.Fd()), unix.CLONE_NEWNET) //nolint:errcheck // it has just been there
	return open()
}

// The kinds of router, as flags of nftables' masquerade.
const (
	keepsPorts      = ""
	randomizesPorts = "fully-random"
)

// A router lets nothing in but answers, and the ports that it forwards.
type router struct {
	*internet
	namespace
	outside   string
	computers int
}

func (in *internet) addRouter(kind string) *router {
	in.t.Helper()
	r := &router{internet: in, outside: in.newAddress()}
	r.namespace = namespace(fmt.Sprint("router", in.addresses))
	in.shell(nil, `ip netns add %[1]s; ip link add name %[1]s up master internet type veth peer name wan netns %[1]s`, r.namespace)
	r.run(`ip link set wan up; ip address add %s/24 dev wan
		ip link add lan up type bridge; ip address add 192.168.1.1/24 dev lan
		echo 1 >/proc/sys/net/ipv4/ip_forward`, r.outside)
	r.nft(`table ip home {
		chain former { type filter hook prerouting priority raw; }
		chain forwarded { type nat hook prerouting priority dstnat; }
		chain outgoing { type nat hook postrouting priority srcnat; oifname wan masquerade %s; }
		chain own { type filter hook input priority filter; iifname wan drop; }
		chain cable { type filter hook forward priority filter; }
		set senders { type ipv4_addr; flags dynamic; }
		chain tally { type filter hook postrouting priority filter; iifname wan update @senders { ip saddr counter }; }
	}`, kind)
	return r
}

func (r *router) run(format string, args ...any) string {
	r.t.Helper()
	return r.shell(r.wrapper(), format, args...)
}

func (r *router) nft(format string, args ...any) {
	r.t.Helper()
	r.run("nft -f - <<'END'\n%s\nEND", fmt.Sprintf(format, args...))
}

func (r *router) forward(protocol string, port int, to *computer) {
	r.t.Helper()
	r.nft("add rule ip home forwarded iifname wan %s dport %d dnat to %s", protocol, port, to.address)
}

// unplug drops all that would cross the router, and tells nobody.
func (r *router) unplug() { r.nft("add rule ip home cable drop") }

func (r *router) plugIn() { r.nft("flush chain ip home cable") }

// renumber gives the router another outside address, as providers do.
func (r *router) renumber() {
	r.nft("add rule ip home former ip daddr %s drop", r.outside) // others' ARP caches would go on delivering it
	r.outside = r.newAddress()
	r.run("ip address flush dev wan; ip address add %s/24 dev wan", r.outside)
}

// received counts the bytes that have come in from another router.
func (r *router) received(from *router) (bytes int) {
	r.t.Helper()
	var listing struct {
		Nftables []struct {
			Set struct {
				Elem []struct {
					Elem struct {
						Val     string
						Counter struct{ Bytes int }
					}
				}
			}
		}
	}
	require.NoError(r.t, json.Unmarshal([]byte(r.run("nft --json list set ip home senders")), &listing))
	for _, object := range listing.Nftables {
		for _, sender := range object.Set.Elem {
			if sender.Elem.Val == from.outside {
				bytes += sender.Elem.Counter.Bytes
			}
		}
	}
	return bytes
}

// A computer is on a router's LAN. All LANs have the same addresses, as homes do.
type computer struct {
	namespace
	router  *router
	address string
}

func (r *router) addComputer() *computer {
	r.t.Helper()
	c := &computer{router: r}
	c.namespace = namespace(fmt.Sprint(r.namespace, "pc", r.computers))
	r.shell(nil, "ip netns add %s", c.namespace)
	r.run("ip link add name pc%d up master lan type veth peer name eth netns %s", r.computers, c.namespace)
	r.shell(c.wrapper(), "ip link set lo up; ip link set eth up")
	c.renumber()
	return c
}

// renumber gives the computer the next address on its LAN.
func (c *computer) renumber() {
	c.router.computers++
	c.address = fmt.Sprint("192.168.1.", 1+c.router.computers)
	c.router.shell(c.wrapper(), "ip -4 address flush dev eth; ip address add %s/24 dev eth; ip route add default via 192.168.1.1", c.address)
}

// house makes a home whose commands and peer run on the computer.
func (c *computer) house(n *network, role string) *home {
	h := n.newHome(role)
	dial := func(ctx context.Context, network, address string) (conn net.Conn, err error) {
		err = c.within(func() error {
			conn, err = new(net.Dialer).DialContext(ctx, network, address)
			return err
		})
		return conn, err
	}
	h.wrapper, h.http = c.wrapper(), &http.Client{Timeout: patience, Transport: &http.Transport{DialContext: dial}}
	return h
}

func listenOn(port int) []string {
	return strings.Fields(fmt.Sprintf("--listen /ip4/0.0.0.0/tcp/%[1]d --listen /ip4/0.0.0.0/udp/%[1]d/quic-v1", port))
}
