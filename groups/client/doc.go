// Package client posts to and reads from a network. Every face of Kairan goes
// through it, so each rule is written once: finding a thread's group, retrying
// until a post is confirmed, and checking what strangers serve.
//
// The code is sequential and reaches the world only through [Network], so the
// seeded simulator runs it as it is.
package client
