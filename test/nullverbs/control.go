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

static const char *ask(const char *name)
{
	const char *(*function)(void) = dlsym(RTLD_DEFAULT, name);
	return function();
}

static const char *injected(void) { return ask("nullverbs_injected"); }
static const char *alive(void) { return ask("nullverbs_alive"); }
*/
import "C"

import (
	"strings"
	"testing"
)

// Set changes switches of the device in this process until the test ends, as in
// Set(t, "MODEL=efa", "REORDER=1"). Faults count from the latest call, and earlier switches stay.
// No device may be open while its model, link or mode changes.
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

// Injected names the fault that has struck since Set: a call such as "ibv_reg_mr", or "request",
// "receive" or "event". It is empty when the run ended before the count was reached.
func Injected() string { return C.GoString(C.injected()) }

// Alive lists the objects that this process has not given back, as in "1 ibv_context, 2 ibv_qp".
// It is empty when there are none.
func Alive() string { return C.GoString(C.alive()) }
