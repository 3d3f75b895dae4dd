//go:build unix

package main

import "syscall"

// freeze halts the server with its connections open, like a laptop asleep.
func (s *server) freeze() error { return s.process.Signal(syscall.SIGSTOP) }

func (s *server) thaw() error { return s.process.Signal(syscall.SIGCONT) }
