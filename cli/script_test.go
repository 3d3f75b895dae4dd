package cli

import (
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"kairan/internal/loopback"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"kairan": func() { os.Exit(Main()) },
		"editor": editor,
	})
}

// editor stands in for a person: `editor SOURCE FILE` types SOURCE into FILE.
func editor() {
	typed, err := os.ReadFile(os.Args[1])
	if err != nil || os.WriteFile(os.Args[2], typed, 0o600) != nil {
		os.Exit(1)
	}
}

// TestScripts runs testdata/*.txtar against real peers on loopback, at $IP. Commands
// use the home "owner" unless they name another.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv(homeVariable, filepath.Join(env.WorkDir, "owner"))
			ip := loopback.IP().String()
			env.Setenv("IP", ip)
			env.Setenv("LOOPBACK", "/ip4/"+ip+"/tcp/0")
			env.Setenv("TZ", "UTC")
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Values[processesKey{}] = map[string]*process{}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":      plain(exits),
			"capture":    plain(capture),
			"eventually": plain(eventually),
			"spawn":      plain(spawn),
			"peer":       plain(startPeer),
			"await":      plain(await),
			"interrupt":  plain(func(ts *testscript.TestScript, args []string) { signalProcess(ts, args[0], os.Interrupt) }),
			"crash":      plain(crash),
			"pid":        plain(pid),
			"ended":      plain(ended),
			"occupy":     plain(occupy),
			"literal":    plain(literal),
			"write":      plain(write),
			"unread":     plain(unread),
		},
	})
}

const patience = time.Minute

func plain(run func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("this command cannot be negated")
		}
		run(ts, args)
	}
}

func checkStatus(ts *testscript.TestScript, err error, want string) {
	status := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != want {
		ts.Fatalf("exit status %d, want %s", status, want)
	}
}

// exits STATUS COMMAND... runs a command that must end with that status.
func exits(ts *testscript.TestScript, args []string) {
	checkStatus(ts, ts.Exec(args[1], args[2:]...), args[0])
}

// capture VARIABLE [PATTERN] keeps the last stdout, or the pattern's group in it.
func capture(ts *testscript.TestScript, args []string) {
	value := strings.TrimSpace(ts.ReadFile("stdout"))
	if len(args) > 1 {
		match := regexp.MustCompile(args[1]).FindStringSubmatch(value)
		if match == nil {
			ts.Fatalf("no match for %#q in stdout", args[1])
			return
		}
		value = match[1]
	}
	ts.Setenv(args[0], value)
}

func waitFor(ts *testscript.TestScript, pattern string, look func() string) {
	wanted := regexp.MustCompile("(?m)" + pattern)
	for deadline := time.Now().Add(patience); !wanted.MatchString(look()); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("no match for %#q in:\n%s", pattern, look())
		}
	}
}

// eventually PATTERN COMMAND... runs a command until its output matches.
func eventually(ts *testscript.TestScript, args []string) {
	waitFor(ts, args[0], func() string {
		_ = ts.Exec(args[1], args[2:]...) // it may fail until the network settles
		return ts.ReadFile("stdout") + ts.ReadFile("stderr")
	})
}

// await FILE PATTERN waits until a file matches.
func await(ts *testscript.TestScript, args []string) {
	waitFor(ts, args[1], func() string { return ts.ReadFile(args[0]) })
}

type processesKey struct{}

// A process runs beside the script, which can read its output meanwhile.
type process struct {
	*exec.Cmd
	done chan struct{}
	err  error
}

func processes(ts *testscript.TestScript) map[string]*process {
	return ts.Value(processesKey{}).(map[string]*process)
}

func kairan(ts *testscript.TestScript, args []string) *exec.Cmd {
	command := exec.Command("kairan", args...)
	command.Dir = ts.MkAbs(".")
	for _, name := range []string{homeVariable, "HOME", "TZ", "GORACE", "GOCOVERDIR", "SYSTEMROOT"} {
		command.Env = append(command.Env, name+"="+ts.Getenv(name))
	}
	return command
}

// spawn NAME ARG... starts kairan, writing to NAME.out and NAME.err.
func spawn(ts *testscript.TestScript, args []string) {
	name, p := args[0], &process{Cmd: kairan(ts, args[1:]), done: make(chan struct{})}
	for suffix, stream := range map[string]*io.Writer{".out": &p.Stdout, ".err": &p.Stderr} {
		file, err := os.Create(ts.MkAbs(name + suffix))
		ts.Check(err)
		defer file.Close()
		*stream = file
	}
	ts.Check(p.Start())
	go func() {
		p.err = p.Wait()
		close(p.done)
	}()
	processes(ts)[name] = p
	ts.Defer(func() {
		_ = p.Process.Kill() // it may have ended
		<-p.done
	})
}

// peer HOME ARG... spawns a peer on loopback, and waits until it is up.
func startPeer(ts *testscript.TestScript, args []string) {
	name := args[0]
	spawn(ts, slices.Concat([]string{name, "peer", "--home", name, "--listen", ts.Getenv("LOOPBACK")}, args[1:]))
	waitFor(ts, `http://|^error: `, func() string { return ts.ReadFile(name+".out") + ts.ReadFile(name+".err") })
	if log := ts.ReadFile(name + ".err"); strings.HasPrefix(log, "error: ") {
		ts.Fatalf("the peer did not start: %s", log)
	}
}

func signalProcess(ts *testscript.TestScript, name string, signal os.Signal) {
	ts.Check(processes(ts)[name].Process.Signal(signal))
}

// crash NAME... kills spawned processes, and waits until they are gone.
func crash(ts *testscript.TestScript, names []string) {
	for _, name := range names {
		signalProcess(ts, name, os.Kill)
		<-processes(ts)[name].done
	}
}

// pid VARIABLE NAME keeps a spawned process's ID.
func pid(ts *testscript.TestScript, args []string) {
	ts.Setenv(args[0], strconv.Itoa(processes(ts)[args[1]].Process.Pid))
}

// ended NAME STATUS waits for a spawned process to end with that status.
func ended(ts *testscript.TestScript, args []string) {
	p := processes(ts)[args[0]]
	select {
	case <-p.done:
		ts.Logf("%s", ts.ReadFile(args[0]+".err"))
		checkStatus(ts, p.err, args[1])
	case <-time.After(patience):
		ts.Fatalf("%s is still running", args[0])
	}
}

// occupy VARIABLE takes the variable's port at $IP, or any if it is not set,
// until the script ends.
func occupy(ts *testscript.TestScript, args []string) {
	listener, err := net.Listen("tcp", ts.Getenv("IP")+":"+ts.Getenv(args[0]))
	ts.Check(err)
	ts.Defer(func() { _ = listener.Close() })
	ts.Setenv(args[0], strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
}

// expand reads TEXT [TIMES], where TEXT has Go's escapes.
func expand(ts *testscript.TestScript, args []string) string {
	text, err := strconv.Unquote(`"` + args[0] + `"`)
	ts.Check(err)
	times := 1
	if len(args) > 1 {
		times, err = strconv.Atoi(args[1])
		ts.Check(err)
	}
	return strings.Repeat(text, times)
}

// literal VARIABLE TEXT [TIMES] sets a variable to what a script cannot spell.
func literal(ts *testscript.TestScript, args []string) { ts.Setenv(args[0], expand(ts, args[1:])) }

// write FILE TEXT [TIMES] does the same for a file.
func write(ts *testscript.TestScript, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(expand(ts, args[1:])), 0o600))
}

// unread ARG... runs kairan into a pipe that nobody reads. It must succeed in silence.
func unread(ts *testscript.TestScript, args []string) {
	reader, writer, err := os.Pipe()
	ts.Check(err)
	defer writer.Close()
	ts.Check(reader.Close())
	var complaints strings.Builder
	command := kairan(ts, args)
	command.Stdout, command.Stderr = writer, &complaints
	if err := command.Run(); err != nil || complaints.Len() > 0 {
		ts.Fatalf("%v: %s", err, &complaints)
	}
}
