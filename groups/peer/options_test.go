package peer

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"kairan/board"
)

func TestKeepPorts(t *testing.T) {
	wanted := []board.Address{"/ip4/127.0.0.1/tcp/0", "/ip4/127.0.0.1/udp/0/quic-v1", "/ip4/127.0.0.1/tcp/4001"}
	assert.Equal(t, wanted, keepPorts(wanted, nil))
	before := []board.Address{"/ip4/127.0.0.1/tcp/12001", "/ip4/127.0.0.1/udp/12002/quic-v1", wanted[2]}
	assert.Equal(t, before, keepPorts(wanted, before))
	assert.Equal(t, wanted, keepPorts(wanted, []board.Address{"/ip4/0.0.0.0/tcp/12001"}), "that was another address")
}

func TestNoOutgoingConnectionIsLentAPortToKeep(t *testing.T) {
	ports := slices.Collect(PortsToKeep)
	assert.Greater(t, slices.Min(ports), uint16(1023))
	assert.Less(t, slices.Max(ports), uint16(32768))
}
