package agent

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bandscope/bandscope/internal/engine/wait"
)

// roleVariable makes the program an agent: a child for libfabric, or one that was launched from
// another host. Neither has arguments. Any other use of the name is somebody else's, and is ignored.
const roleVariable = "BANDSCOPE_AGENT"

// bootstrap.sh spells the second of these too.
const childRole, launchedRole = "child", "launched"

// Any program that has the engine in it can be its own agent, so this comes before main.
func init() {
	role := os.Getenv(roleVariable)
	if role != childRole && role != launchedRole || len(os.Args) > 1 {
		return
	}
	a := &agent{log: func(string) {}, endFor: hostEnd, trusts: true}
	if role == childRole {
		a.endFor, a.isChild = childEnd, true
	}
	if err := a.serveStandard(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// serveStandard is the agent of whoever holds this process's standard input and output. It returns
// when they have gone, and does not wait long for a run that is stuck.
func (a *agent) serveStandard(ctx context.Context) error {
	// Whatever a library prints must not get among the frames.
	descriptor, err := unix.FcntlInt(os.Stdout.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	if err := unix.Dup2(unix.Stderr, unix.Stdout); err != nil {
		return err
	}
	connection, err := a.standardConnection(os.NewFile(uintptr(descriptor), "frames"))
	if err != nil {
		return err
	}
	link, done := newLink(connection), make(chan struct{})
	go func() {
		defer close(done)
		a.converse(ctx, link)
	}()
	<-link.closed
	wait.AtMost(time.Second, done)
	return nil
}

// standardConnection joins standard input to output. A child's are one socket; any others get a
// pipe, for the deadlines that inherited descriptors lack.
func (a *agent) standardConnection(output *os.File) (net.Conn, error) {
	if a.isChild {
		return net.FileConn(output)
	}
	near, far := net.Pipe()
	go func() {
		_, _ = io.Copy(far, os.Stdin)
		_ = far.Close()
	}()
	go func() { _, _ = io.Copy(output, far) }()
	return near, nil
}
