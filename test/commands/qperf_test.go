package commands_test

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bandscope/bandscope/test/internal/build"
)

// qperfs returns the stock program, and ours behind a link of that name.
func qperfs(t *testing.T) (stock, ours string) {
	t.Helper()
	stock, err := exec.LookPath("qperf")
	if err != nil {
		t.Fatalf("%v; make test installs it", err)
	}
	ours = filepath.Join(t.TempDir(), "qperf")
	if err := os.Symlink(build.Binary(t), ours); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", t.TempDir())
	return stock, ours
}

func output(t *testing.T, program, arguments string) (string, error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	text, err := exec.CommandContext(ctx, program, strings.Fields(arguments)...).CombinedOutput()
	return string(text), err
}

// reservePort keeps a port bound until the test ends, so that the kernel gives it to no other socket.
// A server can still listen there, as both qperfs set SO_REUSEADDR.
func reservePort(t *testing.T) string {
	t.Helper()
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Close(socket) })
	bound := cmp.Or(unix.SetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1), unix.Bind(socket, &unix.SockaddrInet4{}))
	address, err := unix.Getsockname(socket)
	if err := cmp.Or(bound, err); err != nil {
		t.Fatal(err)
	}
	return strconv.Itoa(address.(*unix.SockaddrInet4).Port)
}

// qperfServer starts a server, which must obey quit when the test ends, and returns its port.
func qperfServer(t *testing.T, program, quitter string) string {
	t.Helper()
	port := reservePort(t)
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	server := exec.CommandContext(ctx, program, "-lp", port)
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		defer cancel()
		text, _ := exec.CommandContext(ctx, quitter, "127.0.0.1", "-lp", port, "quit").CombinedOutput()
		_ = server.Wait()
		if ctx.Err() != nil {
			t.Errorf("%s did not quit: %s", program, text)
		}
	})
	// Our client tries again sooner than the stock one.
	if text, err := output(t, build.Binary(t), "qperf 127.0.0.1 -lp "+port+" conf"); err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	return port
}

// awk reads the names of the rows that have a positive figure in the third field and a unit in the fourth.
func awk(t *testing.T, text string) string {
	t.Helper()
	command := exec.Command("awk", `$2 == "=" && $3 + 0 > 0 && $4 != "" { printf "%s ", $1 }`)
	command.Stdin = strings.NewReader(text)
	fields, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(fields))
}

// Each test lasts a second, so they run side by side, each with a server of its own.
func TestQperfSocketsInBothRoles(t *testing.T) {
	stock, ours := qperfs(t)
	for _, roles := range [][2]string{{ours, stock}, {stock, ours}} {
		t.Run("client "+map[string]string{ours: "ours", stock: "stock"}[roles[0]], func(t *testing.T) {
			for arguments, want := range map[string]string{
				"-m 4K -sb 256K -ar1 -vu -vs tcp_bw": "bw msg_rate msg_size sock_buf_size time",
				"-uu tcp_lat":                        "latency",
				"-m 1k -ub udp_bw":                   "send_bw recv_bw",
				"-vvs udp_lat":                       "latency msg_rate loc_send_bytes loc_recv_bytes rem_send_bytes rem_recv_bytes",
				"conf":                               "loc_cpu rem_cpu",
			} {
				t.Run(arguments, func(t *testing.T) {
					t.Parallel()
					text, err := output(t, roles[0], "127.0.0.1 -t 1 -lp "+qperfServer(t, roles[1], roles[0])+" "+arguments)
					if got := awk(t, text); err != nil || got != want {
						t.Errorf("%v: awk reads %q, want %q, in:\n%s", err, got, want, text)
					}
				})
			}
		})
	}
}

func expectOutput(t *testing.T, program, arguments string, succeeds bool, pattern string) {
	t.Helper()
	if text, err := output(t, program, arguments); (err == nil) != succeeds || !regexp.MustCompile("(?s)"+pattern).MatchString(text) {
		t.Errorf("%s: %v, want %q in:\n%s", arguments, err, pattern, text)
	}
}

func TestQperfCountsAndRefusals(t *testing.T) {
	stock, ours := qperfs(t)
	toStock, toOurs := "127.0.0.1 -lp "+qperfServer(t, stock, ours)+" ", "127.0.0.1 -lp "+qperfServer(t, ours, stock)+" "
	for _, to := range []string{toStock, toOurs} {
		expectOutput(t, ours, to+"-n 50 -vvs -vu -oo m:1K:2K:*2 tcp_bw", true, `1 KiB.*recv_msgs += +50 .*2 KiB.*recv_msgs += +50 `)
		expectOutput(t, ours, to+"-n 50 -vvs -f1 -cp1 udp_lat", true, `-f1 set but not used.*-cp1 set but not used.*loc_recv_msgs += +50 `)
	}
	expectOutput(t, ours, toStock+"sdp_bw", false, "no current kernel")
	// Stock qperf prints only as much of the reason as has come with the urgent byte.
	expectOutput(t, stock, toOurs+"sdp_bw", false, "server: ")
	expectOutput(t, stock, toOurs+"-m 2G tcp_lat", false, "server: ")
	expectOutput(t, build.Binary(t), "run send_bw -c sdp", false, "no current kernel")
}

func TestRunAgainstQperf(t *testing.T) {
	stock, ours := qperfs(t)
	run := "run qperf://127.0.0.1:" + qperfServer(t, stock, ours)
	for _, test := range []string{"send_bw -c tcp -n 100 --touch", "send_lat -c udp -n 100", "send_bw -c udp -D 100ms"} {
		name, options, _ := strings.Cut(test, " ")
		text, err := output(t, build.Binary(t), strings.Replace(run, " ", " --json "+name+" ", 1)+" "+options)
		var result struct {
			Status   string
			Messages int
		}
		// On a busy machine a note follows the result.
		line, _, _ := strings.Cut(text, "\n")
		if json.Unmarshal([]byte(line), &result) != nil || err != nil || result.Status != "completed" || result.Messages == 0 ||
			strings.Contains(test, "-n") && result.Messages != 100 {
			t.Errorf("%s: %v:\n%s", test, err, text)
		}
	}
	expectOutput(t, build.Binary(t), strings.Replace(run, " ", " send_bw ", 1)+" -c tcp -q 2", false, "cannot run with this --qps")
}

// The null device completes requests to another process by itself, so only one-sided tests can run.
func TestQperfByLID(t *testing.T) {
	stock, ours := qperfs(t)
	t.Setenv("LD_PRELOAD", build.NullDevice(t))
	t.Setenv("NULLVERBS_PORTS", "2")
	toStock, toOurs := "127.0.0.1 -lp "+qperfServer(t, stock, ours)+" ", "127.0.0.1 -lp "+qperfServer(t, ours, stock)+" "
	expectOutput(t, ours, toStock+"-n 100 -i null0:1 -mt 1024 -sl 2 -rnr 2 rc_rdma_read_bw rc_rdma_read_lat rc_fetch_add_mr", true,
		`bw += +[1-9].*latency += +[1-9].*msg_rate += +[1-9]`)
	expectOutput(t, ours, toOurs+"-n 100 -ap 2 -sr 4xQDR -sp 0 rc_rdma_read_bw", true, `bw += +[1-9]`)
	expectOutput(t, ours, toOurs+"-rap 3 rc_rdma_read_bw", false, "server: null0 has no port 3")
	expectOutput(t, ours, toOurs+"-lsr 11 rc_rdma_read_bw", false, "cannot hold a path to 11 Gb/s")
	expectOutput(t, stock, toOurs+"-t 1 -cp1 rc_rdma_read_bw", true, `bw += +[1-9]`)
}
