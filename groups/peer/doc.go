// Package peer assembles a running peer from a home directory: the libp2p host,
// the store, the replica, the manager if this peer is one, and the client.
//
// [Found] or [Join] gives a home its network. [Start] then runs its peer, and
// [Visit] connects a single command while that peer is not running.
package peer
