package p2p

import (
	"net/netip"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/protocol"
	rcmgr "github.com/libp2p/go-libp2p/p2p/host/resource-manager"
	"github.com/libp2p/go-libp2p/p2p/protocol/holepunch"
	"github.com/libp2p/go-libp2p/x/rate"
)

func newResourceManager() (network.ResourceManager, error) {
	const ipv4Address, ipv6Site = 32, 56 // prefix lengths
	limits := rcmgr.PartialLimitConfig{
		System:    rcmgr.ResourceLimits{Conns: maxConnections, Streams: maxStreams, Memory: maxWindowBytes},
		Transient: rcmgr.ResourceLimits{Conns: maxHandshakes, Streams: maxUnnamedStreams},
		PeerDefault: rcmgr.ResourceLimits{
			Conns:           maxPeerConnections,
			StreamsInbound:  maxPeerStreams,
			StreamsOutbound: maxPeerStreams,
			Memory:          maxPeerWindowBytes,
		},
		Protocol: map[protocol.ID]rcmgr.ResourceLimits{checkProtocol: {StreamsInbound: maxChecks}},
		ProtocolPeer: map[protocol.ID]rcmgr.ResourceLimits{
			checkProtocol:      {StreamsInbound: maxPeerErrands},
			holepunch.Protocol: {StreamsInbound: maxPeerErrands},
			dhtProtocol:        {StreamsInbound: maxPeerErrands},
		},
	}
	dials := rate.Limit{RPS: addressDialsPerSecond, Burst: addressDialBurst}
	return rcmgr.NewResourceManager(
		rcmgr.NewFixedLimiter(limits.Build(rcmgr.InfiniteLimits)),
		rcmgr.WithMetricsDisabled(),
		rcmgr.WithLimitPerSubnet(
			[]rcmgr.ConnLimitPerSubnet{{PrefixLength: ipv4Address, ConnCount: maxAddressConnections}},
			[]rcmgr.ConnLimitPerSubnet{{PrefixLength: ipv6Site, ConnCount: maxAddressConnections}},
		),
		rcmgr.WithConnRateLimiters(&rate.Limiter{
			NetworkPrefixLimits: []rate.PrefixLimit{
				{Prefix: netip.MustParsePrefix("127.0.0.0/8")},
				{Prefix: netip.MustParsePrefix("::1/128")},
			},
			SubnetRateLimiter: rate.SubnetLimiter{
				IPv4SubnetLimits: []rate.SubnetLimit{{PrefixLength: ipv4Address, Limit: dials}},
				IPv6SubnetLimits: []rate.SubnetLimit{{PrefixLength: ipv6Site, Limit: dials}},
				GracePeriod:      time.Minute,
			},
		}),
	)
}
