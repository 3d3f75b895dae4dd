package storage

import (
	"os"

	"golang.org/x/sys/unix"
)

// syncData makes a file's content and length durable. Leaving out its times
// saves the file system a write of its own journal.
func syncData(file *os.File) error {
	return os.NewSyscallError("fdatasync", unix.Fdatasync(int(file.Fd())))
}
