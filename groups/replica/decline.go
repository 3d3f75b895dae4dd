package replica

import "time"

// Decline withdraws the offer to serve. The manager then finds others, and says
// when each copy may be deleted.
func (r *Replica) Decline() {
	if r.Willing {
		r.Willing, r.reporter.sent = false, time.Time{}
	}
}
