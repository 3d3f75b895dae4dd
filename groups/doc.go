// Package groups puts the board on the overlay. Each role has a sub-package:
// replica for the members of a group, manager for the bootstrap peer, client
// for whoever posts and reads, and peer to assemble them on libp2p and Badger.
//
// This package holds what the two server roles share, above all their shape.
// Each is a [Machine]: a plain state machine with no goroutines, clock, network
// or disk of its own. A driver feeds it events, calls Flush, and carries out
// the [Output]. Package peer is the real driver, and package sim a seeded one.
package groups
