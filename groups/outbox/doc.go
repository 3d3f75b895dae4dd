// Package outbox posts for a home, and keeps on disk whatever cannot be
// confirmed in time until it can be.
//
// Nothing here locks a post while it is sent. A post gets its key before its
// first try, and the same key and content are the same post to its group, so any
// number of processes may send it, or die sending it, and it appears once. Each
// of them sends a thread's posts oldest first, and goes on to the next only when
// it has the answer, which keeps their order.
package outbox
