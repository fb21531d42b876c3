//go:build full

package soak_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/test/gpu"
	"github.com/bandscope/bandscope/test/hostmodels"
	"github.com/bandscope/bandscope/test/internal/build"
	"github.com/bandscope/bandscope/test/internal/enclosure"
	"github.com/bandscope/bandscope/test/internal/terminal"
	"github.com/bandscope/bandscope/test/nullhost"
)

// confine runs a command under a root of the test's own, since keys can spell any path, and no network
// namespace shuts out a real subnet. Its mounts end with the command, so removing the folder removes nothing else.
const confine = `root=$1 tree=$2 name=$3 shown=$4; shift 4
show() { mkdir -p "$root$2" && mount --bind -o ro "$1" "$root$2"; }
IFS=:
for folder in $shown; do [ ! -d "$folder" ] || show "$folder" "$folder"; done
show "$tree" /sys
show /proc /proc
mount --bind /dev/null "$root/dev/null"
hostname "$name"
exec chroot "$root" env -C /home HOME=/home TMPDIR=/tmp PATH=/nothing "$@"`

// A stage has hosts of the null device, with a stand-in GPU beside each card. They share a home folder.
type stage struct {
	*testing.T
	root, tree  string
	shown       []string
	environment []string
}

func newStage(t *testing.T, cards int, switches ...string) stage {
	t.Helper()
	device, gpus := build.NullDevice(t), build.GPU(t)
	layout := nullhost.Layout{Cards: cards, Gbps: 400}
	tree := layout.Tree(t)
	addresses := lists.Map(tree.GPUs, func(f *hostmodels.Function) string { return f.Address })
	s := stage{
		T: t, root: enclosure.Enter(t), tree: tree.Root(),
		shown: []string{"/usr", "/lib", "/lib64", filepath.Dir(device), filepath.Dir(gpus), filepath.Dir(build.Binary(t))},
		environment: slices.Concat([]string{"LD_PRELOAD=" + device}, layout.Switches(), switches,
			gpu.Environment(gpus, "FAKEGPU_GPUS="+strings.Join(addresses, ","))),
	}
	// No name is looked up.
	s.write("etc/nsswitch.conf", "hosts: files\n")
	s.write("etc/hosts", "127.0.0.1 localhost\n")
	for _, file := range []string{"dev/null", "dev/shm/.keep", "tmp/.keep", "home/.keep"} {
		s.write(file, "")
	}
	return s
}

func (s stage) write(file, text string) {
	s.Helper()
	path := filepath.Join(s.root, file)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		s.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		s.Fatal(err)
	}
}

func (s stage) bring(source, file string) {
	s.Helper()
	text, err := os.ReadFile(source)
	if err != nil {
		s.Fatal(err)
	}
	s.write(file, string(text))
}

// on keeps the process's id, since each step replaces the one before.
func (s stage) on(host string, command ...string) *exec.Cmd {
	return exec.Command("unshare", slices.Concat(
		[]string{"--mount", "--uts", "sh", "-ec", confine, "sh", s.root, s.tree, host, strings.Join(s.shown, ":")},
		s.environment, command)...)
}

func (s stage) bandscope(host, arguments string) *exec.Cmd {
	return s.on(host, append([]string{build.Binary(s)}, strings.Fields(arguments)...)...)
}

func (s stage) serve(host, address string) *terminal.Raw {
	agent := terminal.StartRaw(s, 80, 24, s.bandscope(host, "serve --listen "+address))
	agent.WaitFor("Listening")
	return agent
}

func TestTheStageShutsOutThisMachine(t *testing.T) {
	s, outside := newStage(t, 1), t.TempDir()
	const look = `for path in /dev/infiniband /etc/resolv.conf "$1"; do [ ! -e "$path" ] || echo "$path is in sight"; done
		for path in /usr /lib /sys /proc/sys/kernel/hostname; do [ ! -w "$path" ] || echo "$path can be written"; done
		for program in ssh srun lldpcli; do ! command -v $program; done
		: >/typed`
	if output, err := s.on("node1", "/usr/bin/sh", "-c", look, "sh", outside).CombinedOutput(); err != nil || len(output) > 0 {
		t.Errorf("%v: %s", err, output)
	}
	if _, err := os.Stat(filepath.Join(s.root, "typed")); err != nil {
		t.Error(err)
	}
}
