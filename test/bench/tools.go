package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/test/nullverbs"
	"github.com/bandscope/bandscope/test/nullverbs/stock"
)

// tools is the binary under test and the environment in which every measured program runs.
type tools struct {
	binary, folder string
	env            []string
}

func newTools(binary string) (*tools, error) {
	if _, err := exec.LookPath(binary); err != nil {
		return nil, fmt.Errorf("%w; run make build", err)
	}
	// Switches left over in the caller's shell would change what the rows mean.
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "NULLVERBS_") ||
			strings.HasPrefix(name, "FAKEKERNEL_") {
			return nil, fmt.Errorf("%s is set, but each case sets up the device itself; unset it", name)
		}
	}
	folder, err := os.MkdirTemp("", "bandscope-bench-")
	if err != nil {
		return nil, err
	}
	t := &tools{binary: binary, folder: folder}
	device, err := nullverbs.Build(folder)
	if err != nil {
		t.remove()
		return nil, err
	}
	t.env = []string{"LD_PRELOAD=" + device, "NULLVERBS_FAST=1", "BANDSCOPE_TOKEN=" + rand.Text()}
	for _, kind := range []string{"CONFIG", "DATA", "STATE", "CACHE"} {
		t.env = append(t.env, "XDG_"+kind+"_HOME="+folder)
	}
	return t, nil
}

func (t *tools) remove() { os.RemoveAll(t.folder) }

// with returns tools whose programs also get these NAME=VALUE words.
func (t *tools) with(switches string) *tools {
	return &tools{t.binary, t.folder, slices.Concat(t.env, strings.Fields(switches))}
}

func (t *tools) startAgent(ctx context.Context) (agent *stock.Server, address string, err error) {
	agent, err = stock.Serve(func(port string) *exec.Cmd {
		address = net.JoinHostPort(stock.Loopback, port)
		return stock.Command(ctx, t.env, t.binary, "serve", "--listen", address)
	})
	return agent, address, err
}

// withAgent lends out an agent's address, so that bandscope has two processes as perftest does.
func (t *tools) withAgent(ctx context.Context, use func(address string) error) error {
	agent, address, err := t.startAgent(ctx)
	if err != nil {
		return err
	}
	defer agent.Stop()
	return use(address)
}

func (t *tools) client(ctx context.Context, command string) (client stock.Process, err error) {
	err = t.withAgent(ctx, func(address string) error {
		client, err = stock.Run(stock.Command(ctx, t.env, t.binary, strings.Fields("run --json "+command+" "+address)...))
		return err
	})
	return client, err
}

func (t *tools) run(ctx context.Context, command string) (result model.Result, err error) {
	client, err := t.client(ctx, command)
	if err != nil {
		return result, err
	}
	if err := json.Unmarshal([]byte(client.Output), &result); err != nil {
		return result, fmt.Errorf("read bandscope's result: %w\n%s", err, client.Output)
	}
	return result, nil
}

// threadTimes is how long each of a process's threads has run.
func threadTimes(pid int) (times []time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, thread := range threads {
		text, _ := os.ReadFile(thread)
		first, _, _ := strings.Cut(string(text), " ")
		nanoseconds, _ := strconv.Atoi(first)
		times = append(times, time.Duration(nanoseconds))
	}
	return times
}
