package spec

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
)

// The kinds of memory.
const (
	HostMemory = "host"
	CUDA       = "cuda"
	ROCm       = "rocm"
)

var gpuOptions = []Option{{
	Name: "memory", Help: "put the buffers in host memory or on a GPU", Default: "host; with cuda or rocm, each card's nearest GPU",
	Scope: SuiteWide,
	field: plain(memoryKind(), func(s *model.Spec) *string { return &s.Memory }),
	needs: []need{placesBuffers},
}, {
	Name: "peer-memory", Help: "where to put the peer's buffers", Default: "the same kind as --memory",
	Scope: SuiteWide,
	field: plain(memoryKind(), func(s *model.Spec) *string { return &s.PeerMemory }),
	needs: []need{placesBuffers},
}}

// gpuAddress takes nvidia-smi's eight digits of domain, and lspci's none.
var gpuAddress = regexp.MustCompile(`^(?:([0-9a-f]{1,8}):)?([0-9a-f]{1,2}):([0-9a-f]{1,2})(?:\.([0-7]))?$`)

func memoryKind() kind[string] {
	const accepts = "host, cuda or rocm; cuda:GPU and rocm:GPU name one by its ordinal or its PCI address"
	return kindOf(accepts, "", "host cuda rocm", asIs, func(text string) (string, bool) {
		kind, gpu, named := strings.Cut(strings.ToLower(strings.ReplaceAll(text, " ", "")), ":")
		if !named || kind != CUDA && kind != ROCm {
			return kind, !named && (kind == HostMemory || kind == CUDA || kind == ROCm)
		}
		if ordinal, err := strconv.ParseUint(gpu, 10, 8); err == nil {
			return fmt.Sprintf("%s:%d", kind, ordinal), true
		}
		var numbers []any
		for _, digits := range gpuAddress.FindStringSubmatch(gpu) {
			number, _ := strconv.ParseUint(cmp.Or(digits, "0"), 16, 32) // Only the whole match is no number.
			numbers = append(numbers, number)
		}
		if numbers == nil {
			return "", false
		}
		return kind + fmt.Sprintf(":%04x:%02x:%02x.%d", numbers[1:]...), true
	})
}

// MemoryOf is the kind of one end's memory, and the ordinal or the PCI address of its GPU if one is named.
func MemoryOf(s *model.Spec, ofPeer bool) (kind, gpu string) {
	kind, gpu, _ = strings.Cut(cmp.Or(s.Memory, HostMemory), ":")
	if ofPeer {
		kind, gpu, _ = strings.Cut(cmp.Or(s.PeerMemory, kind), ":")
	}
	return kind, gpu
}

// OnGPU reports whether one end's buffers are in a GPU's memory.
func OnGPU(s *model.Spec, ofPeer bool) bool {
	kind, _ := MemoryOf(s, ofPeer)
	return kind != HostMemory
}

// UsesGPU reports whether either end's are.
func UsesGPU(s *model.Spec) bool { return OnGPU(s, false) || OnGPU(s, true) }

// sendsFromGPU and receivesOnGPU go by the way that the payload of a send or a write takes.
func sendsFromGPU(s *model.Spec) bool  { return OnGPU(s, s.Reversed) || goesBothWays(s) && UsesGPU(s) }
func receivesOnGPU(s *model.Spec) bool { return OnGPU(s, !s.Reversed) || goesBothWays(s) && UsesGPU(s) }
func goesBothWays(s *model.Spec) bool  { return s.Bidirectional || IsLatency(s) }

func placesBuffers(s *model.Spec) string {
	return unless(!OnSockets(s), "on ", s.Transport,
		" the kernel copies each message through host memory; use an RDMA transport")
}

func hostPages(s *model.Spec) string {
	return unless(!UsesGPU(s), "a GPU's memory is not in the host's pages")
}

func receivesInHost(s *model.Spec) string {
	return unless(!receivesOnGPU(s), "the CPU cannot read messages in a GPU's memory")
}

func memoryFits(s *model.Spec) error {
	switch {
	case Value(s.Inline) > 0 && sendsFromGPU(s):
		return errors.New("the CPU copies an inline message, and cannot read a GPU's memory; leave --inline out")
	case cannotWatch(s) && s.Immediate != nil && !*s.Immediate:
		return errors.New("without --immediate write_lat watches the last byte, and the CPU cannot read a GPU's memory; " +
			"leave it on, or run send_lat or read_lat")
	}
	return nil
}

// cannotWatch holds where a ping's arrival would show only in memory that the CPU cannot read.
func cannotWatch(s *model.Spec) bool { return s.Test == "write_lat" && OnVerbs(s) && UsesGPU(s) }
