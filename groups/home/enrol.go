package home

import (
	"errors"
	"os"

	"kairan/board"
)

// Enrol runs a job that makes the home a member of a network, while no other does.
// The job saves its keys before it shows them, lest a lost answer waste an invite.
// If it is denied, nobody knows the keys that it has made, and they are deleted.
func (h Home) Enrol(job func() error) error {
	return withLock(h.path(enrolLock), func() error {
		var absent []string
		for _, name := range []KeyName{PeerKey, AuthorKey} {
			if _, err := os.Lstat(h.path(name.file())); missing(err) {
				absent = append(absent, name.file())
			}
		}
		err := job()
		if errors.Is(err, board.ErrDenied) {
			for _, file := range absent {
				_ = h.remove(file) // the denial is the failure to tell
			}
		}
		return err
	})
}
