package storage

import (
	"os"

	"golang.org/x/sys/windows"
)

func freeSpace(dir string) (free uint64, err error) {
	name, err := windows.UTF16PtrFromString(dir)
	if err != nil {
		return 0, err
	}
	err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	return free, os.NewSyscallError("GetDiskFreeSpaceEx", err)
}
