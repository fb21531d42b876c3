package stock

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// Column is a place in perftest's row of results.
type Column int

// The columns that are read. Only latency tests have a median, and only bandwidth tests have rates.
const (
	Iterations         Column = 1
	AverageGbps        Column = 3
	MillionsOfMessages Column = 4
	MedianMicroseconds Column = 4
)

// Report is what a perftest client printed.
type Report string

// Perftest runs a perftest program as server and client with the same arguments.
func Perftest(ctx context.Context, env []string, program string, args ...string) (Report, error) {
	client, err := PerftestClient(ctx, env, program, args...)
	return Report(client.Output), err
}

// PerftestClient is Perftest, for the cost of the client's process.
func PerftestClient(ctx context.Context, env []string, program string, args ...string) (Process, error) {
	command := func(port string, host ...string) *exec.Cmd {
		common := []string{"-F", "--report_gbits", "-p", port}
		return Command(ctx, env, program, slices.Concat(args, common, host)...)
	}
	server, err := Serve(func(port string) *exec.Cmd { return command(port) })
	if err != nil {
		return Process{}, err
	}
	defer server.Stop()
	return Run(command(server.Port, Loopback))
}

// Calibrated tries again when perftest could not calibrate its clock, as happens on a busy machine.
func Calibrated[T any](run func() (T, error)) (result T, err error) {
	for range 10 {
		if result, err = run(); err == nil || !strings.Contains(err.Error(), "Correlation coefficient") {
			break
		}
	}
	return result, err
}

// Figure reads one column of the first row of results.
func (r Report) Figure(column Column) (float64, error) {
	_, table, _ := strings.Cut(string(r), "#bytes")
	lines := strings.Split(table, "\n")
	for _, line := range lines[1:] {
		if fields := strings.Fields(line); len(fields) > int(column) {
			return strconv.ParseFloat(fields[column], 64)
		}
	}
	return 0, fmt.Errorf("perftest printed no results:\n%s", r)
}
