package nullverbs

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// Preloaded stands in for run in a TestMain whose tests open the strict device in their own
// process. Only a new process can preload it, so the test binary starts itself again.
func Preloaded(run func() int) int {
	if strings.Contains(os.Getenv("LD_PRELOAD"), "nullverbs") {
		return run()
	}
	err := restart()
	if exit, ended := errors.AsType[*exec.ExitError](err); ended {
		return exit.ExitCode()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

func restart() error {
	folder, err := os.MkdirTemp("", "nullverbs-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	device, err := Build(folder)
	if err != nil {
		return err
	}
	tests := exec.Command(os.Args[0], os.Args[1:]...)
	tests.Env = append(os.Environ(), "LD_PRELOAD="+device, "NULLVERBS_DEVICES=2")
	tests.Stdout, tests.Stderr = os.Stdout, os.Stderr
	return tests.Run()
}
