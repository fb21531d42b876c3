package verbs

// #include "gpu.h"
// #include "hints.h"
import "C"

import (
	"cmp"
	"errors"
	"strings"
	"syscall"

	"github.com/bandscope/bandscope/internal/engine/memory/gpu"
	"github.com/bandscope/bandscope/internal/engine/spec"
)

// DirectFunction implements transport.DataDirect.
func (Driver) DirectFunction(device string) string {
	if C.find_data_direct_query() == nil {
		return ""
	}
	context, err := openDevice(device)
	if err != nil {
		return "" // Its lane will say why.
	}
	defer C.ibv_close_device(context)
	return directFunction(context)
}

func directFunction(context *C.struct_ibv_context) string {
	var path [4096]C.char
	if !C.data_direct_path(context, &path[0], C.size_t(len(path)-1)) {
		return ""
	}
	return strings.TrimPrefix(C.GoString(&path[0]), "/")
}

// registrations lists the ways to try, the best first. A lane keeps to the first that works, which its result names.
func (l *Lane) registrations() []string {
	if way := cmp.Or(l.registration, l.plan.Tool.Registration); way != "" {
		return []string{way}
	}
	if l.gpu.Kind == spec.CUDA && l.hints == nil && directFunction(l.context) != "" {
		return []string{gpu.DataDirect, gpu.DMABuf, gpu.Peermem}
	}
	return []string{gpu.DMABuf, gpu.Peermem}
}

// registerOnGPU asks the card itself, since sysfs misleads both ways, as in a container.
func (l *Lane) registerOnGPU(buffer *gpu.Buffer, offset, length int, access C.uint) (*C.struct_ibv_mr, error) {
	var failed []gpu.Attempt
	for _, way := range l.registrations() {
		mr, err := l.registerAs(way, buffer, offset, length, access)
		if mr != nil {
			l.registration = way
			if way == gpu.PCIeMapping {
				way = gpu.DMABuf
			}
			l.address.Memory = l.gpu.Report(way)
			return mr, nil
		}
		failed = append(failed, gpu.Attempt{Way: way, Err: cmp.Or(err, errors.New("no reason given"))})
	}
	return nil, l.gpu.RegistrationError(l.share.Device, Driver{}.Footprint(l.plan).Buffers/len(l.plan.Rails), failed)
}

// registerAs leaves its error as the driver gave it, which may be nil.
func (l *Lane) registerAs(
	way string, buffer *gpu.Buffer, offset, length int, access C.uint,
) (mr *C.struct_ibv_mr, err error) {
	address, size := C.uint64_t(buffer.Addr())+C.uint64_t(offset), C.size_t(length)
	if way == gpu.Peermem {
		return l.registerAddress(address, size, access)
	}
	if way == gpu.DataDirect && directFunction(l.context) == "" {
		return nil, syscall.EOPNOTSUPP
	}
	fd, start, err := buffer.Export(way != gpu.DMABuf)
	if err != nil {
		return nil, err
	}
	place := C.uint64_t(start) + C.uint64_t(offset)
	switch {
	case way == gpu.DataDirect:
		mr, err = C.reg_data_direct(l.pd, place, size, address, C.int(fd), C.int(access))
	case l.hints != nil:
		mr, err = C.reg_hinted(l.pd, l.hints, address, size, C.int(access), C.int(fd), place)
	default:
		mr, err = C.reg_dmabuf(l.pd, place, size, address, C.int(fd), C.int(access))
	}
	return mr, err
}

// avoidsScatter holds where libmlx5 would copy small payloads from a completion into the GPU's memory, and crash.
func (l *Lane) avoidsScatter() bool { return l.gpu != nil && bool(C.mlx5_drives(l.context.device)) }

// gpuCause says what a completion's status is likely to mean with a GPU in the test, or returns "".
func (l *Lane) gpuCause(status int) string {
	const suspects = "a translating IOMMU or ACS does that, and `bandscope doctor` as root"
	switch status {
	case C.IBV_WC_LOC_PROT_ERR, C.IBV_WC_LOC_ACCESS_ERR:
		if l.gpu != nil {
			return l.share.Device + " could not reach the memory of " + l.gpu.String() + "; " +
				cmp.Or(l.gpu.Obstacles(), suspects+" looks for both")
		}
	case C.IBV_WC_REM_ACCESS_ERR, C.IBV_WC_REM_OP_ERR:
		if spec.OnGPU(&l.plan.Spec, l.plan.Initiator) {
			return "the other card could not reach its GPU's memory; " + suspects + " on that host looks for both"
		}
	}
	return ""
}
