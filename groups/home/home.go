// Package home keeps the files of a home directory: keys, the membership of a
// network, the peer's options, the way to its API, and the clients' cache. Any
// number of processes may share a home, but only one of them runs its peer.
package home

import (
	"path/filepath"

	"github.com/adrg/xdg"
)

// A Home is the directory of one member of one network. It is created by the
// first thing that is written to it.
type Home struct{ dir string }

// Default returns the home in the system's usual place for a user's data.
func Default() Home { return At(filepath.Join(xdg.DataHome, "kairan")) }

// At returns the home in a directory.
func At(dir string) Home { return Home{filepath.Clean(dir)} }

// Dir returns the home's directory.
func (h Home) Dir() string { return h.dir }

// StoreDir returns the directory of the peer's store.
func (h Home) StoreDir() string { return h.path("store") }

// ManagerDir returns the directory of the manager's own records. They are kept
// apart from its copies of threads, which can be fetched again if damaged.
func (h Home) ManagerDir() string { return h.path("manager") }

func (h Home) path(name string) string { return filepath.Join(h.dir, name) }
