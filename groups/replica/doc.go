// Package replica is a volunteer's part in a group: it keeps the group's
// journal, passes batches round the ring, and answers reads.
//
// The main numbers posts and sends them round in batches. Each sub passes a
// batch on at once, and follows it with a stamp when its own write is durable
// and the stamp before it has come. The batch is confirmed when the last stamp
// matches the main's own durable journal. Nothing is sent twice: the main keeps
// calling for stamps, and a sub that finds a gap fetches what it lacks.
//
// A [Replica] is a [groups.Machine]. For a read it decides only how far the
// thread is confirmed; its driver then calls [Fill], beside the machine, to
// fetch the posts.
package replica
