package perftest

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/memory/gpu"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/plan"
)

// gpuFlags say how a GPU's memory is registered.
type gpuFlags struct{ cudaDMABuf, rocmDMABuf, pcieMapping, dataDirect bool }

func (v *invocation) declareGPU() {
	flags := v.flags
	flags.Func("use_cuda", "keep this end's buffers on the CUDA GPU with this ordinal", v.byOrdinal(spec.CUDA))
	flags.Func("use_cuda_bus_id", "the same, by the GPU's PCI address", v.byAddress)
	flags.BoolVar(&v.cudaDMABuf, "use_cuda_dmabuf", false, "register them as a dma-buf, and not through nvidia-peermem")
	flags.BoolVar(&v.pcieMapping, "use_cuda_pcie_mapping", false, "map that dma-buf through the GPU's PCIe window")
	flags.BoolVar(&v.dataDirect, "use_data_direct", false, "reach that dma-buf through the card's Data Direct function")
	flags.Func("cuda_mem_type", "0, for device memory", readMemoryType)
	flags.Func("use_rocm", "keep this end's buffers on the ROCm GPU with this ordinal", v.byOrdinal(spec.ROCm))
	flags.BoolVar(&v.rocmDMABuf, "use_rocm_dmabuf", false, "register them as a dma-buf, and not as peer memory")
}

func readMemoryType(text string) error {
	if strings.TrimSpace(text) != "0" {
		return errors.New("only 0, device memory, is supported; the other types may lie in host memory, " +
			"which a test without --use_cuda measures")
	}
	return nil
}

func (v *invocation) byOrdinal(kind string) func(string) error {
	return func(text string) error {
		ordinal, err := strconv.ParseUint(strings.TrimSpace(text), 0, 8)
		if err != nil {
			return errors.New("give a GPU's ordinal, from 0 to 255")
		}
		// As in perftest, an address wins wherever it stands.
		if !v.flags.Changed("use_cuda_bus_id") {
			v.Spec.Memory = fmt.Sprintf("%s:%d", kind, ordinal)
		}
		return nil
	}
}

func (v *invocation) byAddress(text string) error {
	if !strings.Contains(text, ":") || plan.Option("memory").Set(&v.Spec, spec.CUDA+":"+text) != nil {
		return errors.New("give a GPU's PCI address, such as 0000:1b:00.0")
	}
	return nil
}

func (v *invocation) gpuRules() []requirement {
	given, s := v.flags.Changed, v.Spec
	cuda, rocm := given("use_cuda") || given("use_cuda_bus_id"), given("use_rocm")
	return []requirement{
		{cuda && rocm, "--use_cuda and --use_rocm both say where the buffers are: give one"},
		{(cuda || rocm) && v.Knobs.File != "", "--mmap and a GPU both say where the buffers are: give one"},
		{(v.cudaDMABuf || given("cuda_mem_type")) && !cuda,
			"--use_cuda_dmabuf and --cuda_mem_type need --use_cuda or --use_cuda_bus_id"},
		{(v.pcieMapping || v.dataDirect) && !v.cudaDMABuf,
			"--use_cuda_pcie_mapping and --use_data_direct need --use_cuda_dmabuf"},
		{v.rocmDMABuf && !rocm, "--use_rocm_dmabuf needs --use_rocm"},
		{(cuda || rocm) && s.Test == "write_lat" && s.Immediate == nil,
			"ib_write_lat watches its buffer, and the CPU cannot read a GPU's memory; give both ends --write_with_imm"},
	}
}

// completeGPU allows only the way of registering that perftest would take, since scripts choose flags to test that way.
func (v *invocation) completeGPU() {
	if v.Spec.Memory == "" {
		return
	}
	v.Spec.PeerMemory = spec.HostMemory
	switch {
	case v.dataDirect:
		v.Knobs.Registration = gpu.DataDirect
	case v.pcieMapping:
		v.Knobs.Registration = gpu.PCIeMapping
	case v.cudaDMABuf || v.rocmDMABuf:
		v.Knobs.Registration = gpu.DMABuf
	default:
		v.Knobs.Registration = gpu.Peermem
	}
}

// listGPUs comes before the peer is met, so that a host without the library does not use up a server.
func (p *printer) listGPUs() error {
	kind, _ := spec.MemoryOf(&p.Spec, false)
	if kind == spec.HostMemory {
		return nil
	}
	devices, err := gpu.List(kind)
	if err != nil {
		return errors.New(respell(fmt.Sprintf("no %s memory: %v", kind, err)))
	}
	if kind == spec.CUDA {
		p.text("initializing CUDA\nListing all CUDA devices in system:\n")
		for _, device := range devices {
			bus, slot := busAndSlot(device.Address)
			p.text("CUDA device %d: PCIe address is %02X:%02X\n", device.Ordinal, bus, slot)
		}
	}
	return nil
}

func busAndSlot(address string) (bus, slot uint) {
	_, _ = fmt.Sscanf(address, "%x:%x:%x", new(uint), &bus, &slot) // Any other address reads as zeros.
	return bus, slot
}

// chosenGPU names the GPU that holds the buffers, if one does.
func (p *printer) chosenGPU(memory *model.Memory) {
	if memory == nil {
		return
	}
	if memory.Kind == spec.ROCm {
		bus, _ := busAndSlot(memory.GPU)
		p.text("Using ROCm Device with ID: %d, Name: %s, PCI Bus ID: %#x\n", memory.Ordinal, memory.Name, bus)
	} else {
		p.info["cuda_device"] = memory.Ordinal
		p.text("\nPicking device No. %d\n", memory.Ordinal)
		p.text("[pid = %d, dev = %d] device name = [%s]\n", os.Getpid(), memory.Ordinal, memory.Name)
	}
	if memory.Registration != gpu.Peermem {
		p.text("using DMA-BUF for GPU buffer\n")
	}
	p.text("allocated GPU buffer on %s, registered by %s\n", memory.GPU, memory.Registration)
}

// explainGPU gives a failed registration the words that scripts look for, and names the other way.
func (p *printer) explainGPU(message string) string {
	if !strings.Contains(message, " cannot register ") {
		return message
	}
	if kind, _ := spec.MemoryOf(&p.Spec, false); p.Knobs.Registration == gpu.Peermem {
		message += "; or try --use_" + kind + "_dmabuf"
	}
	return "Couldn't allocate MR: " + message
}
