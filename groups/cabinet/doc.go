// Package cabinet replicates the manager among a network's managers, by Raft.
//
// Only the leader runs a [manager.Manager]. Each write that it makes is an entry
// of the log, and counts as saved once it is committed; the others only keep the
// records. A new leader loads a manager from those, just as after a restart. One
// manager alone is a cabinet of one.
//
// A [Cabinet] is a [groups.Machine].
package cabinet
