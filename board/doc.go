// Package board is the vocabulary that the rest of Kairan shares: keys, posts,
// threads, the hash links between posts, the records that a manager signs, the
// limits on each, and the kinds of error that cross the network.
//
// It does no I/O and imports no other Kairan package.
package board
