// Package enclosure gives a package's tests network, mount and process namespaces of their own, so
// that no packet can leave and no process can outlive them.
package enclosure

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"

	"github.com/bandscope/bandscope/test/internal/build"
	"github.com/bandscope/bandscope/test/internal/hosts"
)

const insideVariable = "BANDSCOPE_ENCLOSED"

// A shell is the first process, since that has to reap the orphans.
const enclose = `mount -t tmpfs tmpfs /run && ip link set lo up && ip link add switch type bridge &&
	ip address add 192.0.2.254/24 dev switch && ip link set switch up && "$@"; exit`

// absence is why the tests are being skipped, when they are.
var absence error

// Main stands in for build.Main in TestMain. The network has loopback, and the bridge "switch" at 192.0.2.254.
func Main(m *testing.M) int {
	if os.Getenv(insideVariable) == "" {
		absence = fmt.Errorf("the tests cannot be enclosed here: %w", moveIntoNamespaces())
		if hosts.UnderCI() {
			fmt.Fprintln(os.Stderr, absence)
			return 1
		}
	}
	return build.Main(m)
}

// moveIntoNamespaces returns only if it fails. This process becomes unshare, so that whatever kills it ends everything.
func moveIntoNamespaces() error {
	if os.Geteuid() != 0 {
		return errors.New("that takes root, since sshd and Slurm change users")
	}
	unshare := exec.Command("unshare", "--net", "--mount", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc", "true")
	if output, err := unshare.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	arguments := slices.Concat(unshare.Args[:len(unshare.Args)-1], []string{"sh", "-c", enclose, "sh"}, os.Args)
	return errors.Join(os.Setenv(insideVariable, "1"), os.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin:/sbin"),
		syscall.Exec(unshare.Path, arguments, os.Environ()))
}

// Enter skips a test that is not enclosed. It returns the test's home folder, and names the program in $BANDSCOPE.
func Enter(t *testing.T) (home string) {
	t.Helper()
	if absence != nil {
		t.Skip(absence)
	}
	home = t.TempDir()
	t.Setenv("BANDSCOPE", build.Binary(t))
	t.Setenv("HOME", home)
	for _, kind := range []string{"CACHE", "CONFIG", "DATA", "STATE"} {
		t.Setenv("XDG_"+kind+"_HOME", "")
	}
	return home
}
