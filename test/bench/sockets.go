package main

import (
	"context"
	"os/exec"
	"strings"

	"github.com/bandscope/bandscope/test/nullverbs/stock"
)

// Each runs for two seconds, as bandscope does. iperf3 and qperf keep their own default sizes.
var (
	iperf3 = socketTool("iperf3 -s -B 127.0.0.1 -p PORT", "iperf3 -c 127.0.0.1 -p PORT -t 2 -f g",
		`([\d.]+) Gbits/sec +receiver`)
	qperf = socketTool("qperf -lp PORT", "qperf 127.0.0.1 -lp PORT -t 2 -ub -e 5 tcp_bw",
		`bw += +([\d.]+) Gb/sec`)
	sockperf = socketTool("sockperf server --tcp --nonblocked -i 127.0.0.1 -p PORT",
		"sockperf ping-pong --tcp --nonblocked -i 127.0.0.1 -p PORT -t 2 -m 14", `percentile 50.000 = +([\d.]+)`)
)

func socketTool(server, client, pattern string) figureFunc {
	return func(ctx context.Context, _ *tools) (float64, error) {
		command := func(line, port string) *exec.Cmd {
			words := strings.Fields(strings.ReplaceAll(line, "PORT", port))
			return stock.Command(ctx, nil, words[0], words[1:]...)
		}
		listener, err := stock.Serve(func(port string) *exec.Cmd { return command(server, port) })
		if err != nil {
			return 0, err
		}
		defer listener.Stop()
		output, err := stock.Output(command(client, listener.Port))
		if err != nil {
			return 0, err
		}
		return figureIn(output, pattern)
	}
}
