// Package nullverbs builds a stand-in for libibverbs that tests and benchmarks
// load with LD_PRELOAD, and reads its log. README.md describes the device.
package nullverbs

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed device
var sources embed.FS

// Build compiles the device into dir, which must exist, and returns the
// absolute path to put in LD_PRELOAD. It needs $CC or cc, and libibverbs' headers.
func Build(dir string) (soPath string, err error) {
	soPath, err = filepath.Abs(filepath.Join(dir, "nullverbs.so"))
	if err == nil {
		err = compile(soPath)
	}
	if err != nil {
		return "", fmt.Errorf("build the null device: %w", err)
	}
	return soPath, nil
}

func compile(soPath string) error {
	scratch, err := os.MkdirTemp(filepath.Dir(soPath), "nullverbs")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if err := os.CopyFS(scratch, sources); err != nil {
		return err
	}
	files, err := sources.ReadDir("device")
	if err != nil {
		return err
	}
	// Vectorising pairs up neighbouring counters, and a wide load of two fresh
	// narrow stores stalls the post path.
	args := []string{"-O2", "-g", "-fno-tree-vectorize", "-shared", "-fPIC", "-pthread", "-o", soPath}
	for _, file := range files {
		if filepath.Ext(file.Name()) == ".c" {
			args = append(args, filepath.Join(scratch, "device", file.Name()))
		}
	}
	if output, err := exec.CommandContext(context.Background(), cmp.Or(os.Getenv("CC"), "cc"), args...).CombinedOutput(); err != nil {
		return fmt.Errorf("cc: %w\n%s", err, output)
	}
	return nil
}
