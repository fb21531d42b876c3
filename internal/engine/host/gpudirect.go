package host

import (
	"io/fs"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/pcibus"
	"github.com/bandscope/bandscope/internal/sysfs"
	"github.com/bandscope/bandscope/pcie"
)

// surveyGPUDirect adds what stands between the cards and the GPUs, on a host that has any.
func surveyGPUDirect(sys fs.FS, host *model.Host) {
	if len(host.Accelerators) == 0 {
		return
	}
	cards := cardsOf(host.Devices)
	driver := sysfs.At(sys, "module/nvidia")
	host.GPUDirect = &model.GPUDirect{
		PeerMemory:         peerMemory(sys),
		NVIDIAVersion:      driver.Text("version"),
		NVIDIAModules:      moduleLicence(driver),
		UnjoinedDataDirect: pcibus.JoinDataDirect(sys, cards),
	}
	for _, card := range cards {
		if card.InGuest() {
			card.ATS = pcibus.ReadATS(sys, card)
		}
	}
	for i := range host.Accelerators {
		gpu := &host.Accelerators[i]
		nameHops(gpu)
		if isThisKernels(sys) && underHypervisor() {
			gpu.MarkGuest()
		}
	}
}

func cardsOf(devices []model.Device) []*pcie.Card {
	cards := lists.Map(devices, func(device model.Device) *pcie.Card { return device.Card })
	return lists.Filter(cards, func(card *pcie.Card) bool { return card != nil })
}

// peerMemory lists the clients of the vendor's RDMA stack, and the modules that do not list themselves there.
func peerMemory(sys fs.FS) []string {
	clients := lists.Map(sysfs.At(sys, "kernel/mm/memory_peers").Names(), sysfs.Printable)
	for _, module := range []string{"nvidia_peermem", "nv_peer_mem", "efa_nv_peermem"} {
		if _, err := fs.Stat(sys, "module/"+module); err == nil {
			clients = append(clients, module)
		}
	}
	return clients
}

// moduleLicence goes by the marks that a module has left on the kernel: O for one from outside its
// tree, as both of NVIDIA's are, and P for one that is proprietary.
func moduleLicence(module sysfs.Dir) string {
	switch taint := module.Text("taint"); {
	case strings.Trim(taint, "POEFCXK") != "" || !strings.Contains(taint, "O"):
		return ""
	case strings.Contains(taint, "P"):
		return model.ProprietaryModules
	}
	return model.OpenModules
}
