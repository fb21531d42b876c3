package host

import (
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/host/counters"
	"github.com/bandscope/bandscope/internal/engine/host/placement"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/pcibus"
	"github.com/bandscope/bandscope/internal/units"
	"github.com/bandscope/bandscope/pcie"
)

// survey adds what a person and the doctor want to know, and a run does not wait for.
func survey(sys fs.FS, host *model.Host, cpus []int) {
	host.ClockSource = placement.ClockSource(sys)
	host.NUMANodes = numaNodes(sys, cpus)
	governors := placement.Governors(sys)
	for i := range host.Devices {
		device := &host.Devices[i]
		device.Pollers = placement.PredictCPUs(sys, device.Device, cpus, governors)
		ports := device.OwnPorts()
		for j := range ports {
			ports[j].PKeys = readPKeys(sys, device.Name, ports[j].Number, math.MaxInt)
			ports[j].Health = counters.ReadHealth(sys, device.Device, ports[j])
		}
		nameHops(device.Card)
	}
	var adapters []pcie.Card
	adapters, host.Accelerators = pcibus.Scan(sys)
	surveyGPUDirect(sys, host)
	for _, card := range adapters {
		if isIdle(card, host.Devices) && !isInOtherNamespace(sys, card) {
			nameHops(&card)
			host.IdleCards = append(host.IdleCards, card)
		}
	}
}

// numaNodes leaves out those without CPUs, which stand for memory alone. With allowed nil, every CPU is.
func numaNodes(sys fs.FS, allowed []int) (nodes []model.NUMANode) {
	for _, number := range placement.Nodes(sys) {
		cpus := placement.OfNode(sys, number)
		usable := lists.Filter(cpus, func(cpu int) bool { return allowed == nil || slices.Contains(allowed, cpu) })
		if len(cpus) > 0 {
			nodes = append(nodes, model.NUMANode{Number: number, CPUs: units.Ranges(usable)})
		}
	}
	return nodes
}

// isIdle passes over what has no device on purpose: a virtual function, a card that is lent to a
// guest, and the second function of a card whose ports are bonded.
func isIdle(card pcie.Card, devices []model.Device) bool {
	slot, _, _ := strings.Cut(card.Address, ".")
	return card.PhysicalFunction == "" && !strings.Contains(card.Driver, "vfio") &&
		!slices.ContainsFunc(devices, func(device model.Device) bool {
			return device.Card != nil && strings.HasPrefix(device.Card.Address, slot+".")
		})
}

// isInOtherNamespace knows that a device which belongs to another network namespace leaves its card
// an empty folder, where a card without a device has none.
func isInOtherNamespace(sys fs.FS, card pcie.Card) bool {
	devices, err := fs.ReadDir(sys, "bus/pci/devices/"+card.Address+"/infiniband")
	return err == nil && len(devices) == 0
}

func nameHops(card *pcie.Card) {
	if card == nil {
		return
	}
	for i := range card.Path {
		card.Path[i].Model = findModel(vendors(), card.Path[i].ID)
	}
}

// vendors is the system's pci.ids, which is read when the first card needs a name.
var vendors = sync.OnceValue(func() map[string]string {
	for _, name := range []string{"/usr/share/hwdata/pci.ids", "/usr/share/misc/pci.ids", "/usr/share/pci.ids"} {
		if text, err := os.ReadFile(name); err == nil {
			return splitVendors(string(text))
		}
	}
	return nil
})

// splitVendors maps each vendor's id to the indented lines below it.
func splitVendors(text string) map[string]string {
	blocks := map[string]string{}
	var vendor string
	var start, end int
	for line := range strings.Lines(text) {
		end += len(line)
		if !strings.ContainsAny(line[:1], "\t#\n") {
			blocks[vendor] = text[start : end-len(line)]
			vendor, _, _ = strings.Cut(line, " ")
			start = end - 1
		}
	}
	blocks[vendor] = text[start:]
	return blocks
}

// findModel takes vendor:device, and returns "" for what is not listed.
func findModel(vendors map[string]string, id string) string {
	vendor, device, _ := strings.Cut(id, ":")
	_, rest, _ := strings.Cut(vendors[vendor], "\n\t"+device+"  ")
	name, _, _ := strings.Cut(rest, "\n")
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
}
