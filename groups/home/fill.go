package home

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"kairan/board"
	"kairan/storage/durable"
)

// draftDir is inside the home, which may be a file system of its own.
const draftDir = "restoring"

// CheckEmpty refuses a home that holds anything but what [Home.Fill] may leave
// when it is killed.
func (h Home) CheckEmpty() error {
	const hint = "name a new directory with `--home DIR`"
	if membership, err := h.Membership(); err == nil {
		return board.Errorf(board.ErrExists, "%s already belongs to the network %q", h.dir, membership.Name).WithHint(hint)
	}
	entries, err := os.ReadDir(h.dir)
	if err != nil && !missing(err) {
		return board.Errorf(board.ErrInvalid, "cannot use %s as a home: %v", h.dir, errors.Unwrap(err)).WithHint(hint)
	}
	for _, entry := range entries {
		if !slices.Contains([]string{draftDir, createLock, enrolLock, peerLock, probeLock, "lost+found"}, entry.Name()) {
			return board.Errorf(board.ErrExists, "%s is not empty: it has %s", h.dir, entry.Name()).WithHint(hint)
		}
	}
	return nil
}

// Fill gives an empty home all that build puts into a draft, or else nothing
// but its locks.
func (h Home) Fill(build func(draft Home) error) (err error) {
	claim, err := h.Claim()
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, claim.Release()) }()
	return withLock(h.path(enrolLock), func() error { return h.fill(build) })
}

func (h Home) fill(build func(draft Home) error) (err error) {
	if err := h.CheckEmpty(); err != nil {
		return err
	}
	draft := At(h.path(draftDir))
	if err := os.RemoveAll(draft.dir); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, os.RemoveAll(draft.dir)) }()
	if err := build(draft); err != nil {
		return err
	}
	return h.adopt(draft)
}

// adopt moves the membership last, since that is what makes a directory a home.
func (h Home) adopt(draft Home) (err error) {
	entries, err := os.ReadDir(draft.dir)
	if err != nil {
		return err
	}
	var moved []string
	move := func(name string) {
		if err == nil {
			moved, err = append(moved, name), os.Rename(draft.path(name), h.path(name))
		}
	}
	for _, entry := range entries {
		if name := entry.Name(); name != membershipFile && filepath.Ext(name) != ".lock" {
			move(name)
		}
	}
	err = cmp.Or(err, durable.SyncDir(h.dir))
	move(membershipFile)
	if err = cmp.Or(err, durable.SyncDir(h.dir)); err != nil {
		for _, name := range slices.Backward(moved) {
			_ = os.RemoveAll(h.path(name)) // the first failure is the one to tell
		}
	}
	return err
}
