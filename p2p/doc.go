// Package p2p carries opaque frames between the peers of one network. It is
// the only importer of libp2p, and none of libp2p's types show in its API.
//
// A [Host] speaks three protocols, each on long-lived streams over TCP or QUIC:
//
//   - messages ([Host.Send]) go one way, in order, and may be lost;
//   - calls ([Host.Call]) pair a request with a reply, many at a time;
//   - feeds ([Host.Subscribe]) answer one request with any number of frames.
//
// Every stream opens with a hello, in which both ends show their protocol
// version, network and pass. An opener without a pass is a stranger, who may
// make a few small calls, so as to join, and nothing else.
//
// A peer is dialled at the addresses given to [Host.Learn] and those it has
// told us itself. When they fail, it is looked up in a Kademlia DHT that only
// admitted peers can query or enter. A peer behind a router is reached through
// a relay, until hole punching has made a direct connection. Both are libp2p's,
// and open with the hello too.
//
// A frame is not copied when it is handed to a host, so it must not be changed
// afterwards. A frame that a host hands over belongs to its receiver.
package p2p
