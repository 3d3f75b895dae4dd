//go:build unix

package service

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/groups/home"
	"kairan/groups/peer"
)

const awkward = `100%h $HOME ${USER} & <o'b> "お茶" \ ;`

func founded(t *testing.T, system system, name string) Service {
	s, err := on(system, home.At(filepath.Join(t.TempDir(), name)))
	require.NoError(t, err)
	require.NoError(t, peer.Found(s.home, "Test"))
	return s
}

func TestAHomeHasOneNameOfItsOwn(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Symlink(dir, filepath.Join(dir, "link")))
	name := func(path string) string {
		s, err := on(systemd{}, home.At(path))
		require.NoError(t, err)
		return s.Name
	}
	t.Chdir(dir)
	assert.Equal(t, name(filepath.Join(dir, "deleted")), name("link/deleted/"))
	assert.NotEqual(t, name("a"), name("b"))
}

func TestAnAgentIsLoadedAndUnloaded(t *testing.T) {
	dir := t.TempDir()
	const launchctl = `#!/bin/sh
case $1 in
print) [ "$2" = gui/501 ] || [ -s "$PATH/loaded" ]; exit ;;
bootstrap) echo yes >"$PATH/loaded" ;;
bootout) : >"$PATH/loaded" ;;
esac
echo "$@" >>"$PATH/calls"
`
	require.NoError(t, os.WriteFile(filepath.Join(dir, "launchctl"), []byte(launchctl), 0o700))
	t.Setenv("PATH", dir)
	s, program := founded(t, launchd{dir, 501}, awkward), "/"+awkward+"/kairan"
	require.NoError(t, s.Install(t.Context(), program))
	text, err := os.ReadFile(filepath.Join(dir, "Library/LaunchAgents", s.Name+".plist"))
	require.NoError(t, err)
	var agent struct {
		Words []string `xml:"dict>array>string"`
	}
	require.NoError(t, xml.Unmarshal(text, &agent))
	assert.Equal(t, s.command(program, "run"), agent.Words)

	require.NoError(t, s.system.start(t.Context(), s))
	require.NoError(t, s.system.start(t.Context(), s))
	require.NoError(t, s.Uninstall(t.Context()))
	assert.NoFileExists(t, s.File)
	calls, err := os.ReadFile(filepath.Join(dir, "calls"))
	require.NoError(t, err)
	assert.Equal(t, "enable gui/501/NAME\nbootstrap gui/501 FILE\nkickstart gui/501/NAME\nbootout gui/501/NAME\n",
		strings.NewReplacer(s.File, "FILE", s.Name, "NAME").Replace(string(calls)))
}

func TestTheStartupScriptQuotesForCmd(t *testing.T) {
	text := startup{}.text(Service{home: home.At(`D:\`)}, `C:\R&D 100%\お茶!\kairan.exe`)
	assert.True(t, strings.HasSuffix(text, "chcp 65001 >nul\r\n"+`"C:\R&D 100%%\お茶!\kairan.exe" "service" "start" "--home" "D:\\"`+"\r\n"), text)
}

func TestAFailingPeerIsGivenUp(t *testing.T) {
	s, broken := founded(t, startup{dir: t.TempDir()}, "home"), errors.New("the disk is gone")
	fail := func(context.Context, *os.File) error { return broken }
	for range maxStarts - 1 {
		require.ErrorIs(t, s.Run(t.Context(), fail), broken)
	}
	require.NoError(t, s.Run(t.Context(), func(context.Context, *os.File) error { return nil }), "a good end clears the count")
	assert.Empty(t, s.Failure())
	for range maxStarts {
		require.ErrorIs(t, s.Run(t.Context(), fail), broken)
	}
	require.ErrorAs(t, s.Run(t.Context(), fail), new(Hopeless))
	assert.Equal(t, broken.Error(), s.Failure())
	assert.NoError(t, s.countStart(time.Now().Add(startsWindow+time.Second)), "the next login tries again")
}

func TestTheLogIsBounded(t *testing.T) {
	s := founded(t, startup{dir: t.TempDir()}, "home")
	require.NoError(t, s.Run(t.Context(), func(_ context.Context, log *os.File) error {
		_, err := log.Write(bytes.Repeat([]byte("old\n"), maxLogBytes/4))
		require.NoError(t, err)
		require.Eventually(t, func() bool {
			info, err := log.Stat()
			return err == nil && info.Size() == 0
		}, time.Minute, pollPause)
		_, err = log.WriteString("new\n")
		return err
	}))
	for file, size := range map[string]int{logFile: 4, oldLogFile: maxLogBytes} {
		info, err := os.Stat(s.path(file))
		require.NoError(t, err)
		assert.EqualValues(t, size, info.Size())
	}
}
