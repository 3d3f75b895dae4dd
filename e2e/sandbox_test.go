//go:build linux && (nat || jdim || chromium)

package e2e

import (
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// sealed reports whether this is the run of a test that has nothing but loopback.
// If it is not, it has made that run, in new user, network, mount and process
// namespaces, which end with it and take everything along.
func sealed(t testing.TB, needs string) bool {
	if os.Getenv(builtVariable) == "" {
		require.NoError(t, runSealed(t), "it takes unshare, iproute2, %s", needs)
		return false
	}
	interfaces, err := net.Interfaces()
	require.NoError(t, err)
	for _, link := range interfaces {
		require.Zero(t, link.Flags&net.FlagUp, "%s is up, so this is no new network namespace", link.Name)
	}
	require.NoError(t, exec.Command("ip", "link", "set", "lo", "up").Run())
	return true
}

// runSealed runs one test or benchmark again, with the same flags.
func runSealed(t testing.TB) error {
	line := []string{"--map-root-user", "--net", "--pid", "--fork", "--mount-proc", "--kill-child", os.Args[0]}
	flag.Visit(func(f *flag.Flag) {
		if !strings.HasPrefix(f.Name, "test.") || slices.Contains([]string{"test.parallel", "test.benchtime"}, f.Name) {
			line = append(line, fmt.Sprintf("-%s=%s", f.Name, f.Value))
		}
	})
	selector, output := "test.run", t.Output()
	if test, isTest := t.(*testing.T); isTest {
		test.Parallel()
		line = append(line, "-test.v")
		if deadline, bounded := test.Deadline(); bounded { // the inner run must be the first to say where it hangs
			line = append(line, fmt.Sprint("-test.timeout=", time.Until(deadline)*9/10))
		}
	} else {
		selector, output, line = "test.bench", os.Stdout, append(line, "-test.run=^$")
	}
	only := "^" + t.Name() + "$"
	if _, subtests, narrowed := strings.Cut(flag.Lookup(selector).Value.String(), "/"); narrowed {
		only += "/" + subtests
	}
	require.NoError(t, build())
	sandbox := exec.CommandContext(t.Context(), "unshare", append(line, "-"+selector, only)...)
	sandbox.Env = append(os.Environ(), builtVariable+"="+binary, "TZ=Asia/Tokyo") // a zone that is not UTC
	sandbox.Stdout, sandbox.Stderr, sandbox.SysProcAttr = output, output, dieWithParent
	return sandbox.Run()
}
