// Package client posts to and reads from a network. Every face of Kairan goes
// through it, so each rule is written once: finding a thread's group, retrying
// until a post is confirmed, and checking what strangers serve.
//
// Posting and reading are sequential and reach the world only through
// [Network], so the seeded simulator runs them as they are.
package client
