package nullverbs

/*
#cgo LDFLAGS: -ldl
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdbool.h>

static bool configure(void)
{
	void (*function)(void) = dlsym(RTLD_DEFAULT, "nullverbs_configure");
	if (function)
		function();
	return function;
}
*/
import "C"

import (
	"strings"
	"testing"
)

// Set changes switches of the device in this process until the test ends, as in
// Set(t, "MODEL=efa", "REORDER=1"). No device may be open while its model, link or mode changes.
func Set(t testing.TB, switches ...string) {
	t.Helper()
	// Clean-ups run backwards, so this one sees the environment as it was.
	t.Cleanup(func() { C.configure() })
	for _, setting := range switches {
		name, value, _ := strings.Cut(strings.TrimPrefix(setting, "NULLVERBS_"), "=")
		t.Setenv("NULLVERBS_"+name, value)
	}
	if !C.configure() {
		t.Fatal("the null device is not loaded; call Preloaded from TestMain")
	}
}
