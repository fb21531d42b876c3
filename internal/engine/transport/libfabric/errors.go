package libfabric

// #include "endpoint.h"
// #include "library.h"
import "C"

import (
	"errors"
	"fmt"
	"slices"

	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/meter"
	"github.com/bandscope/bandscope/internal/engine/spec"
)

func errorText(code int) string { return C.GoString(C.error_text(C.int(max(code, -code)))) }

// lacks reports whether a code says that the provider does not have something, and not that it failed.
func lacks(code int) bool {
	return slices.Contains([]int{C.FI_ENOSYS, C.FI_EOPNOTSUPP, C.FI_EBADFLAGS}, max(code, -code))
}

// check turns the result of a call into an error.
func (e *fabricEndpoint) check(action string, code C.int) error {
	switch {
	case code == 0:
		return nil
	case lacks(int(code)):
		return endpoint.Refusal("", "%s cannot %s (%s)", providerOf(e.info), action, errorText(int(code)))
	}
	return fmt.Errorf("%s failed to %s: %s", providerOf(e.info), action, errorText(int(code)))
}

// entryFaults word a wrong field of a completion, from what was found and what was wanted.
var entryFaults = map[int]string{
	C.ENTRY_FLAGS:  "the flags %#x, where %#x belong",
	C.ENTRY_LENGTH: "the length %d, where %d belongs",
	C.ENTRY_TAG:    "the tag %d, where %d belongs",
	C.ENTRY_DATA:   "the remote data %#x, where %#x belongs",
}

// Explain puts a provider's error number, or a failed check, into words.
func (l *Lane) Explain(err error) error {
	f, found := errors.AsType[*meter.Failure](err)
	if !found {
		return err
	}
	switch e := l.endpoints[0]; f.Kind {
	case C.FAILED_CALL:
		return e.check("take a call of this "+spec.FunctionOf(&e.spec).Name+" test", C.int(f.Code))
	case C.FAILED_OPERATION:
		message := fmt.Sprintf("an operation failed in %s: %s", providerOf(e.info), errorText(f.Code))
		switch max(f.Code, -f.Code) {
		case C.FI_ECANCELED, C.FI_ECONNRESET, C.FI_ENOTCONN, C.FI_ECONNABORTED:
			return &endpoint.Failure{Kind: endpoint.Consequence, Message: message}
		}
		return errors.New(message)
	case C.FAILED_COPY:
		return e.gpu.CopyError(f.Code)
	case C.FAILED_BOUNDS:
		return errors.New(endpoint.Corruption + ": bytes past the end of the message were changed")
	case C.FAILED_ENTRY:
		if f.Code == C.ENTRY_UNASKED {
			return errors.New(endpoint.Corruption + ": a completion came that nothing had asked for")
		}
		return fmt.Errorf(endpoint.Corruption+": a receive's completion has "+entryFaults[f.Code], f.Found, f.Wanted)
	case C.FAILED_ATOMIC:
		did := "left"
		if f.Code == C.ATOMIC_FETCHED {
			did = "fetched"
		}
		return fmt.Errorf(endpoint.Corruption+": atomic %d %s %d in element %d, where the model has %d",
			f.Label+1, did, int64(f.Found), f.Offset, int64(f.Wanted))
	}
	return err
}
