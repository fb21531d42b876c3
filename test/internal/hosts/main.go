// Package hosts runs a package's tests in the lab: two virtual hosts joined by Soft-RoCE.
//
// One test binary plays three parts. Under `go test` it boots the lab and relays the results. On
// host 2 it runs the tests. On host 1 it runs the commands that they leave in the shared folder,
// which works whatever a test has done to the network.
package hosts

import (
	"bytes"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bandscope/bandscope/test/internal/build"
)

// nodeVariable tells the test binary which virtual host it is on.
const nodeVariable = "BANDSCOPE_LAB_NODE"

// relayedFlags are the `go test` flags that mean the same on a virtual host. A package's own flags do too.
var relayedFlags = []string{"test.run", "test.skip", "test.v", "test.count", "test.failfast", "test.shuffle", "test.short"}

// absence is why the tests are being skipped, when they are.
var absence error

// Main stands in for m.Run in TestMain. The lab boots once for the whole package.
func Main(m *testing.M) int {
	flag.Parse()
	switch os.Getenv(nodeVariable) {
	case "1":
		return exitStatus(followOrders())
	case "2":
		return m.Run()
	}
	if flag.Lookup("test.list").Value.String() != "" {
		return m.Run()
	}
	if _, err := exec.LookPath("qemu-system-x86_64"); err != nil {
		absence = fmt.Errorf("there is no lab here (make test installs it): %w", err)
		if UnderCI() {
			return exitStatus(absence)
		}
		return m.Run()
	}
	return exitStatus(runInLab())
}

// UnderCI reports whether a test that cannot run must fail, and not be skipped.
func UnderCI() bool {
	set, _ := strconv.ParseBool(os.Getenv("CI"))
	return set
}

func exitStatus(err error) int {
	if err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		return 1
	}
	return 0
}

func runInLab() error {
	folder, err := os.MkdirTemp("", "bandscope-lab-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	lab, err := labCommand(folder)
	if err != nil {
		return err
	}

	var output bytes.Buffer
	lab.Stdout, lab.Stderr = io.MultiWriter(os.Stdout, &output), os.Stderr
	// The signal is tied to the thread that starts the lab.
	runtime.LockOSThread()
	lab.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	if err := lab.Run(); err != nil {
		return err
	}
	if UnderCI() {
		return requireNoSkips(output.String())
	}
	return nil
}

func requireNoSkips(verboseOutput string) error {
	switch {
	case strings.Contains(verboseOutput, "--- SKIP: "):
		return errors.New("a test was skipped, which is a failure under CI")
	case !strings.Contains(verboseOutput, "--- PASS: "):
		return errors.New("no test ran, which is a failure under CI")
	}
	return nil
}

// CurrentPerftestVariable names the folder of perftest 6.29's programs, if there is one.
const CurrentPerftestVariable = "BANDSCOPE_PERFTEST_629"

const fullVariable = "BANDSCOPE_FULL"

// Full reports whether to run every row of the tables that are too long for CI.
func Full() bool { return os.Getenv(fullVariable) != "" }

func labCommand(folder string) (*exec.Cmd, error) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return nil, fmt.Errorf("find the checkout: %w", err)
	}
	scripts := filepath.Join(strings.TrimSuffix(string(module), "\n"), "test", "lab")
	tests, err := os.Executable()
	if err != nil {
		return nil, err
	}
	binary, err := build.Into(folder)
	if err != nil {
		return nil, err
	}

	limit, _ := flag.Lookup("test.timeout").Value.(flag.Getter).Get().(time.Duration)
	lab := exec.Command(filepath.Join(scripts, "rdma-lab"),
		"-n", "2", "-t", strconv.Itoa(int(limit.Seconds())), "-e", "BANDSCOPE_TOKEN", "-e", fullVariable,
		"-e", CurrentPerftestVariable,
		"-p", binary, "-p", tests,
		filepath.Join(scripts, "guest", "tests"), filepath.Base(tests))
	lab.Args = append(lab.Args, testFlags()...)
	lab.Env = append(os.Environ(), "BANDSCOPE_TOKEN="+rand.Text(), fullVariable+"="+os.Getenv(fullVariable),
		CurrentPerftestVariable+"="+os.Getenv(CurrentPerftestVariable))
	return lab, nil
}

func testFlags() []string {
	var flags []string
	if UnderCI() {
		flags = append(flags, "-test.v") // Skips show only in verbose output.
	}
	flag.Visit(func(given *flag.Flag) {
		if slices.Contains(relayedFlags, given.Name) || !strings.HasPrefix(given.Name, "test.") {
			flags = append(flags, "-"+given.Name+"="+given.Value.String())
		}
	})
	return flags
}
