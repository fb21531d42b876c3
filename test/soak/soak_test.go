//go:build full

// Package soak_test uses the console for longer, and more roughly, than CI has time for.
package soak_test

import (
	"flag"
	"os"
	"testing"
	"time"

	"github.com/bandscope/bandscope/test/internal/enclosure"
)

var (
	duration = flag.Duration("duration", 30*time.Minute, "how long the traffic lasts")
	haste    = flag.Int("haste", 1, "from 1 to 10: how many times the usual samples and new runs the traffic has")
	typing   = flag.Duration("typing", 3*time.Minute, "how long the random keys last")
	seed     = flag.Uint64("seed", uint64(time.Now().Unix()), "the seed of the random keys")
)

func TestMain(m *testing.M) { os.Exit(enclosure.Main(m)) }
