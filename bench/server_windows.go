package main

import "errors"

var errNoSignals = errors.New("there is no SIGSTOP on Windows; name the other scenarios to run them")

func (*server) freeze() error { return errNoSignals }

func (*server) thaw() error { return errNoSignals }
