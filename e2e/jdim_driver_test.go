//go:build linux && jdim

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

const jdimNeeds = "jdim, xvfb, openbox, xdotool, xclip"

// A jdim is the browser on a screen of its own, driven by mouse and keyboard.
type jdim struct {
	t       *testing.T
	env     []string
	profile string
	cache   string // the folder in which it mirrors the gateway
	process *process
}

const jdimSettings = `url_bbsmenu = %sbbsmenu.html
use_link_as_board = 1
always_write_ok = 1
hide_writing_dialog = 1
instruct_tglart = 0
instruct_popup = 0
`

// startJDim opens the board "general" of a gateway.
func startJDim(t *testing.T, root string) *jdim {
	dir := t.TempDir()
	j := &jdim{t: t, profile: filepath.Join(dir, "profile")}
	j.cache = filepath.Join(j.profile, strings.TrimPrefix(root, "http://"))
	j.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "JDIM_CACHE=" + j.profile, "LANG=C.UTF-8", "NO_AT_BRIDGE=1", "DBUS_SESSION_BUS_ADDRESS=disabled:"}
	require.NoError(t, os.Mkdir(j.profile, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(j.profile, "jd.conf"), fmt.Appendf(nil, jdimSettings, root), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(j.profile, "etc.txt"), fmt.Appendf(nil, "General\n%sgeneral/\ngeneral\n", root), 0o600))

	// The screen has only an abstract socket, which belongs to this namespace.
	screen := j.launch("Xvfb", "-displayfd", "1", "-nolock", "-noreset", "-nolisten", "tcp", "-nolisten", "unix", "-screen", "0", "800x640x24")
	await(t, func() error {
		if screen.stdout.wholeLines() == "" {
			return fmt.Errorf("there is no screen: %s", &screen.stderr)
		}
		return nil
	})
	j.env = append(j.env, "DISPLAY=:"+strings.TrimSpace(screen.stdout.String()))
	ready := filepath.Join(dir, "ready")
	j.launch("openbox", "--startup", "touch "+ready)
	await(t, func() error { return fileHolds(ready, "") })
	j.process = j.launch("jdim", "--skip-setup", root+"general/")
	t.Cleanup(func() {
		if t.Failed() {
			name, _ := j.command("xdotool", "getactivewindow", "getwindowname").CombinedOutput()
			t.Logf("the active window is %s", name)
		}
	})
	j.awaitWindow("JDim")
	return j
}

func (j *jdim) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Env, command.SysProcAttr = j.env, dieWithParent
	return command
}

func (j *jdim) launch(program string, args ...string) *process {
	p, err := launch(program, j.command(program, args...))
	require.NoError(j.t, err)
	j.t.Cleanup(func() {
		if p.finish(j.t); j.t.Failed() {
			j.t.Logf("%s\n%s", program, &p.stderr)
		}
	})
	return p
}

func (j *jdim) xdotool(args ...string) {
	j.t.Helper()
	output, err := j.command("xdotool", args...).CombinedOutput()
	require.NoError(j.t, err, "%s", output)
}

func (j *jdim) keys(keys ...string) { j.xdotool(append([]string{"key"}, keys...)...) }

// prints checks what a program writes.
func (j *jdim) prints(fits func(string) bool, program string, args ...string) error {
	output, err := j.command(program, args...).CombinedOutput()
	if err != nil || !fits(string(output)) {
		return fmt.Errorf("%s %s gives %q", program, args, output)
	}
	return nil
}

func (j *jdim) shows(title string) error {
	return j.prints(func(name string) bool { return strings.Contains(name, title) }, "xdotool", "getactivewindow", "getwindowname")
}

func (j *jdim) awaitWindow(title string) {
	j.t.Helper()
	await(j.t, func() error { return j.shows(title) })
}

// A spot is where a new profile has something in the active window.
type spot struct{ x, y string }

var (
	menuPane   = spot{"90", "450"}
	listPane   = spot{"450", "450"}
	sendButton = spot{"60", "23"}
	titleField = spot{"260", "23"}
)

func (j *jdim) click(at spot) {
	j.t.Helper()
	j.xdotool("getactivewindow", "mousemove", "--window", "%1", at.x, at.y, "click", "--window", "0", "1")
}

func (j *jdim) openFirstThread(title string) {
	j.t.Helper()
	await(j.t, func() error {
		err := j.shows("JDim - " + title)
		if err != nil {
			j.click(listPane)
			j.keys("Home", "space")
		}
		return err
	})
}

func (j *jdim) openForm(title string) {
	j.t.Helper()
	j.keys("w")
	j.awaitWindow("[ " + title + " ]")
}

// paste fills the field that has the focus, and selects it all to see that the text has arrived.
func (j *jdim) paste(text string) {
	j.t.Helper()
	owner := j.command("xclip", "-quiet", "-selection", "clipboard")
	owner.Stdin = strings.NewReader(text)
	require.NoError(j.t, owner.Start())
	is := func(got string) bool { return got == text }
	await(j.t, func() error { return j.prints(is, "xclip", "-out", "-selection", "clipboard") })
	j.keys("ctrl+v")
	await(j.t, func() error {
		j.keys("ctrl+a")
		return j.prints(is, "xclip", "-out", "-selection", "primary")
	})
	require.NoError(j.t, owner.Process.Kill())
	_ = owner.Wait() // it reports the signal
}

// startThread fills in the form for a new thread, and confirms it.
func (j *jdim) startThread(title, text string) {
	j.t.Helper()
	j.openForm("新スレ作成")
	j.paste(text)
	j.click(titleField)
	j.paste(title)
	j.click(sendButton)
	await(j.t, func() error { // its question has no title
		return j.prints(func(name string) bool { return name == "\n" }, "xdotool", "getactivewindow", "getwindowname")
	})
	j.keys("alt+y")
}

// openFromMenu opens the first board of the menu's last category.
func (j *jdim) openFromMenu() {
	j.click(menuPane)
	j.keys("End", "space", "Down", "space")
}

// refreshUntil presses F5 again and again, since JDim ignores it just after a load.
func (j *jdim) refreshUntil(check func() error) {
	j.t.Helper()
	await(j.t, func() error {
		err := check()
		if err != nil {
			j.keys("F5")
		}
		return err
	})
}

// quit has JDim save what it knows.
func (j *jdim) quit() {
	j.t.Helper()
	j.process.doom(j.t, syscall.SIGTERM)
	await(j.t, func() error {
		if j.process.running() {
			return fmt.Errorf("JDim is still running: %s", &j.process.stderr)
		}
		return nil
	})
}

func (j *jdim) path(name string) string { return filepath.Join(j.cache, name) }

func (j *jdim) file(name string) []byte {
	j.t.Helper()
	content, err := os.ReadFile(j.path(name))
	require.NoError(j.t, err)
	return content
}

func (j *jdim) holds(name, text string) func() error {
	return func() error { return fileHolds(j.path(name), text) }
}

func (j *jdim) awaitFile(name, text string) {
	j.t.Helper()
	await(j.t, j.holds(name, text))
}
