// Package fakekernel builds a stand-in for the kernel and the card, over which rdma-core's own
// provider libraries run unchanged. README.md describes it.
package fakekernel

import (
	"embed"
	"fmt"
	"path/filepath"

	"github.com/bandscope/bandscope/test/internal/preload"
)

//go:embed kernel
var sources embed.FS

// Build compiles the stand-in into a folder, or where all packages share it, and returns the library's
// absolute path. It needs $CC or cc, and the headers of libibverbs and Linux.
func Build(folder string) (string, error) {
	return compile(filepath.Join(folder, "fakekernel.so"), "-O1")
}

// BuildInstant is Build for benchmarks. Its card checks nothing, and completes all that is posted at the next poll.
func BuildInstant(folder string) (string, error) {
	return compile(filepath.Join(folder, "fakekernel-instant.so"), "-O2", "-DINSTANT")
}

func compile(path string, flags ...string) (string, error) {
	// Entries are read by laying structures over bytes. Only the replaced functions may be seen from outside.
	library, err := preload.Compile(sources, path, append(flags, "-fno-strict-aliasing", "-fvisibility=hidden")...)
	if err != nil {
		return "", fmt.Errorf("build the stand-in kernel: %w", err)
	}
	return library, nil
}
