//go:build linux && systemd

package service

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// systemd-analyze only reads the unit, and at this level prints the words that it found.
func TestSystemdReadsTheUnitAsMeant(t *testing.T) {
	for folder, before := range map[string][]string{"my 100%h & お茶": nil, awkward: {"/bin/sh", "-c", `exec "$0" "$@"`}} {
		dir := t.TempDir()
		s, program := founded(t, systemd{dir}, awkward), filepath.Join(dir, folder)
		require.NoError(t, os.WriteFile(program, nil, 0o700))
		require.NoError(t, os.MkdirAll(filepath.Dir(s.File), 0o700))
		require.NoError(t, os.WriteFile(s.File, []byte(s.system.text(s, program)), 0o644))
		verify := func(level string) string {
			command := exec.Command("systemd-analyze", "verify", "--user", "--man=no", s.File)
			command.Env = []string{"HOME=" + dir, "XDG_RUNTIME_DIR=" + dir, "SYSTEMD_LOG_LEVEL=" + level, "LC_ALL=C.UTF-8"}
			output, err := command.CombinedOutput()
			require.NoError(t, err, "%s", output)
			return string(output)
		}
		assert.NotContains(t, verify("warning"), s.Name)
		line := regexp.MustCompile(`Command Line: (.*)`).FindStringSubmatch(verify("debug"))
		require.NotNil(t, line)
		words, err := shellquote.Split(line[1])
		require.NoError(t, err)
		for i, word := range words { // variables are substituted only at the start
			assert.NotContains(t, strings.ReplaceAll(word, "$$", ""), "$")
			words[i] = strings.ReplaceAll(word, "$$", "$")
		}
		assert.Equal(t, append(before, s.command(program, "run")...), words)
	}
}
