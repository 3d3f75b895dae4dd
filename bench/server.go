package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
)

const logTail = 2000 // bytes shown of a server's log

// A server is a program that a fleet keeps running, with its output in a log.
type server struct {
	fleet   *fleet
	name    string
	command func() *exec.Cmd

	// These are of its latest run.
	process *os.Process
	doomed  chan struct{} // closed before it is killed on purpose
	ended   chan struct{}
}

func (f *fleet) serve(ctx context.Context, name string, program system, args ...string) (*server, error) {
	s := &server{fleet: f, name: name, command: func() *exec.Cmd { return f.command(ctx, program, args...) }}
	return s, s.start()
}

// start runs the server, once any earlier run has ended.
func (s *server) start() error {
	if s.process != nil {
		<-s.ended
	}
	log, err := os.OpenFile(s.fleet.logPath(s.name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	run, doomed, ended := s.command(), make(chan struct{}), make(chan struct{})
	run.Stdout, run.Stderr = log, log
	if err := run.Start(); err != nil {
		return err
	}
	s.process, s.doomed, s.ended = run.Process, doomed, ended
	s.fleet.servers.Go(func() {
		defer close(ended)
		_ = run.Wait() // its state says how it ended
		select {
		case <-doomed:
		default:
			s.fleet.abort(fmt.Errorf("%s ended (%s):\n%s", s.name, run.ProcessState, s.fleet.lastWords(s.name)))
		}
	})
	return nil
}

// kill is kill -9.
func (s *server) kill() error {
	close(s.doomed)
	return s.process.Kill()
}

func (f *fleet) logPath(server string) string { return f.path(server + ".log") }

// lastWords returns the end of a server's log.
func (f *fleet) lastWords(server string) []byte {
	said, _ := os.ReadFile(f.logPath(server)) // it only adds to an error
	return said[max(0, len(said)-logTail):]
}
