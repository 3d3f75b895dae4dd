package peer

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"kairan/board"
)

func TestKeepPorts(t *testing.T) {
	wanted := []board.Address{"/ip4/127.0.0.1/tcp/0", "/ip4/127.0.0.1/udp/0/quic-v1", "/ip4/127.0.0.1/tcp/4001"}
	chosen := keepPorts(wanted, nil)
	assert.Regexp(t, `^/ip4/127.0.0.1/tcp/[12]\d{4}$`, chosen[0], "outgoing connections could take it")
	assert.Regexp(t, `^/ip4/127.0.0.1/udp/[12]\d{4}/quic-v1$`, chosen[1], "outgoing connections could take it")
	assert.Equal(t, wanted[2], chosen[2])
	assert.Equal(t, chosen, keepPorts(wanted, chosen))
}
