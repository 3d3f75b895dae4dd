package coord

import "time"

// Timer measures a wait on the times that it is told. One that was never reset
// is due.
type Timer struct {
	since   time.Time
	running bool
}

// Reset starts the wait at now.
func (t *Timer) Reset(now time.Time) { *t = Timer{since: now, running: true} }

// Due reports whether the wait is over. A clock that was set back ends it too,
// since an early retry is harmless and a late one is not.
func (t *Timer) Due(now time.Time, wait time.Duration) bool {
	return !t.running || now.Before(t.since) || now.Sub(t.since) >= wait
}
