package local

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/memory/gpu"
	"github.com/bandscope/bandscope/internal/engine/transport"
	"github.com/bandscope/bandscope/internal/pcibus"
)

// openGPUs chooses every rail's GPU at once, so that a missing library or GPU fails the run and no one card.
func (e *Endpoint) openGPUs() (err error) {
	if !e.plan.OnGPU() {
		return nil
	}
	if e.plan.Tool.File != "" {
		return endpoint.Refusal("memory", "the buffers cannot lie both in a file and on a GPU; give one")
	}
	cards := make([]gpu.Card, len(e.plan.Rails))
	// Asking a card for Data Direct opens it, which takes tens of milliseconds.
	var asking sync.WaitGroup
	for i, rail := range e.plan.Rails {
		asking.Go(func() { cards[i] = e.cardOf(rail) })
	}
	asking.Wait()
	kind, named := e.plan.Memory()
	if e.gpus, err = gpu.Open(e.sys, kind, named, cards); err != nil {
		return fmt.Errorf("no %s memory: %w", kind, err)
	}
	return nil
}

func (e *Endpoint) cardOf(rail endpoint.Rail) (card gpu.Card) {
	device := rail.Device
	if device == "" {
		// libfabric's providers name a domain after its card, as in mlx5_0-dgram.
		device, _, _ = strings.Cut(e.plan.Domain(), "-")
	}
	card.Own = pcibus.Find(e.sys, path.Join("class/infiniband", device, "device"))
	driver, mayHave := e.driver.(transport.DataDirect)
	if way := e.plan.Tool.Registration; !mayHave || way != "" && way != gpu.DataDirect {
		return card
	}
	if folder := driver.DirectFunction(device); folder != "" {
		card.Direct = pcibus.Find(e.sys, folder)
	}
	return card
}

// addressOf names the lane's GPU, also where the lane has not said how it registered the memory.
func (e *Endpoint) addressOf(lane transport.Lane, share endpoint.Share) endpoint.LaneAddress {
	address := lane.Address()
	if e.gpus != nil && address.Memory == nil {
		address.Memory = e.gpus[e.plan.RailOf(share.Lane)].Report("")
	}
	return address
}

// failsAllCards reports whether an error is that of a GPU which every card uses.
func (e *Endpoint) failsAllCards(err error) bool {
	_, ofGPU := errors.AsType[gpu.Error](err)
	return ofGPU && !slices.ContainsFunc(e.gpus, func(other *gpu.Allocator) bool { return other.Device != e.gpus[0].Device })
}

func (e *Endpoint) closeGPUs() {
	for _, allocator := range e.gpus {
		allocator.Close()
	}
	e.gpus = nil
}
