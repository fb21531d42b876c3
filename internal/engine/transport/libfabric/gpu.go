package libfabric

// #include "library.h"
import "C"

import (
	"fmt"
	"net/netip"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/memory"
	"github.com/bandscope/bandscope/internal/engine/spec"
)

var interfaces = map[string]uint32{spec.CUDA: C.FI_HMEM_CUDA, spec.ROCm: C.FI_HMEM_ROCR}

// suitsGPU refuses the tests in which the CPU touches each message.
func suitsGPU(s *model.Spec) error {
	switch {
	case !spec.UsesGPU(s):
	case spec.Lossy(s):
		return endpoint.Refusal("memory", "on dgram the CPU marks each message, and it cannot touch a GPU's memory; "+
			"use --endpoint rdm or msg")
	case spec.FunctionOf(s).Form == spec.Inject:
		return endpoint.Refusal("function", "the CPU copies an inject, and it cannot read a GPU's memory; "+
			"leave --function out")
	}
	return nil
}

// meetsGPU reports whether the provider at this end handles a GPU's memory, as shm does for either end's.
func (e *fabricEndpoint) meetsGPU() bool {
	return e.gpu != nil || spec.UsesGPU(&e.spec) && spec.Provider(&e.spec) == "shm"
}

// choose finds the endpoint to open. A provider that has the test only in host memory is refused as such.
func (e *fabricEndpoint) choose(domain string, at netip.Addr) (err error) {
	if e.info, err = find(e.spec, domain, at, e.meetsGPU()); err == nil || !e.meetsGPU() {
		return err
	}
	inHost, err := find(e.spec, domain, at, false)
	if err != nil {
		return err
	}
	defer C.free_info(inHost)
	return endpoint.Refusal("memory", "%s takes no GPU memory in this test (FI_HMEM); use a verbs transport, "+
		"or a provider that does, such as efa or verbs in a libfabric built for the GPU", providerOf(inHost))
}

func (e *fabricEndpoint) registerOnGPU(
	buffer memory.Buffer, size int, access, key C.uint64_t,
) (*C.struct_fid_mr, error) {
	var mr *C.struct_fid_mr
	code := C.register_on_gpu(e.domain, C.uintptr_t(buffer.Addr()), C.size_t(size), access, key,
		interfaces[e.gpu.Kind], C.int(e.gpu.Ordinal), &mr)
	if keep(e, &mr, "register the buffers", code) == nil {
		return mr, nil
	}
	failure := fmt.Sprintf("%s cannot register the memory of %s (%s)", providerOf(e.info), e.gpu, errorText(int(code)))
	if lacks(int(code)) {
		return nil, endpoint.Refusal("memory", "%s; use a verbs transport, or a libfabric that was built with %s "+
			"and finds its libraries", failure, map[string]string{spec.CUDA: "CUDA", spec.ROCm: "ROCr"}[e.gpu.Kind])
	}
	return nil, fmt.Errorf("%s; see `bandscope doctor`, and the provider's log under FI_LOG_LEVEL=warn", failure)
}
