package engine_test

import (
	"context"
	"fmt"
	"log"

	"github.com/bandscope/bandscope/engine"
)

// This runs on any machine. For RDMA, leave Transport out; for a second host, set the Pair's Peer.
func Example() {
	spec := engine.Spec{Test: "send_bw", Transport: "tcp", Size: 4096, Iterations: 1000}
	run := engine.Start(context.Background(), spec, engine.Pair{})

	// The channel closes when the run ends. A reader that falls behind never slows the test.
	for sample := range run.Samples() {
		if sample.Live != nil {
			log.Printf("%.1f Gb/s", sample.Live.BitsPerSecond/1e9)
		}
	}

	result := run.Wait()
	fmt.Println(result.Status, result.Messages, result.Bytes, result.Error)
	// Output: completed 1000 4096000
}
