package stock

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

const fabric = `Switch 4 "switch"
[1] "first"[1] w=4
[2] "second"[1] w=1

Hca 1 "first"
[1] "switch"[1] w=4

Hca 1 "second"
[1] "switch"[2] w=1
`

// Subnet runs OpenSM on ibsim until the test ends. It returns a maker of commands that run on the
// host "first" or "second", where the subnet is reached through the device ibsim0.
func Subnet(t *testing.T) func(host string, words ...string) *exec.Cmd {
	t.Helper()
	preload, _ := filepath.Glob("/usr/lib/*/umad2sim/libumad2sim.so")
	preload = append(preload, "/usr/lib64/umad2sim/libumad2sim.so")
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "fabric"), []byte(fabric), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	t.Cleanup(cancel)
	t.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin")
	// The kernel sends Pdeathsig when the thread that started a process ends, so this one must last.
	runtime.LockOSThread()
	t.Cleanup(runtime.UnlockOSThread)
	command := func(host string, words ...string) *exec.Cmd {
		c := exec.CommandContext(ctx, words[0], words[1:]...)
		c.Dir = folder
		// A test binary that is killed runs no clean-up, and these programs never end by themselves.
		c.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		c.Env = append(os.Environ(), fmt.Sprint("IBSIM_SOCKNAME=bandscope", os.Getpid()), "OSM_CACHE_DIR="+folder, "OSM_TMP_DIR="+folder)
		if host != "" {
			c.Env = append(c.Env, "SIM_HOST="+host, "LD_PRELOAD="+preload[0])
		}
		return c
	}
	for _, server := range []*exec.Cmd{command("", "ibsim", "-s", "-n", "fabric"), command("switch", "opensm", "-f", folder+"/log")} {
		if err := server.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() {
			_ = server.Process.Kill()
			_ = server.Wait()
		})
		// A client that comes before the simulator's socket sleeps for two seconds.
		time.Sleep(100 * time.Millisecond)
	}
	for ; ; time.Sleep(50 * time.Millisecond) {
		text, _ := command("first", "saquery").CombinedOutput()
		if strings.Contains(string(text), "NodeRecord") {
			return command
		}
		if ctx.Err() != nil {
			t.Fatalf("the subnet never came up:\n%s", text)
		}
	}
}
