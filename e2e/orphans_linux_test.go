package e2e

import "syscall"

// dieWithParent ends a process even if the tests time out or panic, which skips
// their cleanup.
var dieWithParent = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
