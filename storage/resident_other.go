//go:build !linux

package storage

// disown is not needed where a process's footprint leaves out clean pages of files.
func disown(string, map[string]bool) error { return nil }
