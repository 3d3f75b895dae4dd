package testnet

import (
	"testing"

	"kairan/coord"
)

// Fuzz hands arbitrary messages to test, each with its alleged sender.
func Fuzz(f *testing.F, test func(t *testing.T, from coord.Node, m coord.Message)) {
	for kind := range uint8(13) {
		f.Add(0, kind, uint64(1), uint64(1), []byte{})
		f.Add(2, kind, uint64(1<<63-1), uint64(0), []byte{0, 1, 2})
		f.Add(0, kind, uint64(1<<64-1), uint64(1<<64-1), []byte{1})
		f.Add(2, kind, uint64(0), uint64(0), []byte{0, 1, 2, 1})
		f.Add(2, kind, uint64(0), uint64(0), []byte{1, 255, 100})
		f.Add(-1, kind, uint64(0), uint64(0), make([]byte, 1000))
	}
	f.Fuzz(func(t *testing.T, from int, kind uint8, stamp, serial uint64, nodes []byte) {
		m := coord.Message{Kind: coord.Kind(kind), Stamp: stamp, Serial: serial}
		for _, n := range nodes {
			m.Nodes = append(m.Nodes, coord.Node(int8(n)))
		}
		test(t, coord.Node(from), m)
	})
}
