//go:build unix

package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
)

const (
	moduleRoot = ".."
	// builtVariable hands the binary to a test that runs itself again.
	builtVariable = "KAIRAN_E2E_BINARY"
)

// binary is where the program under test is built.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "kairan-e2e-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	binary = cmp.Or(os.Getenv(builtVariable), filepath.Join(dir, "kairan"))
	// The tests mostly wait, so the number of cores says little. -parallel overrides this.
	if err := flag.Set("test.parallel", "4"); err != nil {
		log.Panic(err)
	}
	m.Run()
}

// build makes the binary when the first test needs it.
var build = sync.OnceValue(func() error {
	if os.Getenv(builtVariable) != "" {
		return nil
	}
	command := exec.Command("go", "build", fmt.Sprintf("-race=%t", underRace()), "-buildvcs=false", "-o", binary, "./cmd/kairan")
	command.Dir = moduleRoot
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command, err, output)
	}
	return dependOnSources()
})

func underRace() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// dependOnSources opens the module's directories. `go test` reuses a result
// until something that the test opened changes, and this package imports none
// of the code that it tests.
func dependOnSources() error {
	return filepath.WalkDir(moduleRoot, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != moduleRoot && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return err
	})
}
