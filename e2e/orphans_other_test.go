//go:build unix && !linux

package e2e

import "syscall"

// dieWithParent asks for nothing: only the tests' cleanup ends processes here.
var dieWithParent *syscall.SysProcAttr
