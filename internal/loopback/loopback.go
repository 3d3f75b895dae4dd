// Package loopback gives a test's peers an address to themselves. A peer keeps its
// port while it is down, and on a shared address any other test's could take it.
package loopback

import (
	"math/rand/v2"
	"net/netip"
	"runtime"
)

// IP returns one of 16 million loopback addresses on Linux. Other systems
// may answer only at 127.0.0.1.
func IP() netip.Addr {
	if runtime.GOOS != "linux" {
		return netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	part := func() byte { return 1 + rand.N[byte](254) }
	return netip.AddrFrom4([4]byte{127, part(), part(), part()})
}
