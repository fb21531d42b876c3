package topo

import (
	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/pcie"
)

// A Document is a Map as `topo --json` prints it.
type Document struct {
	Schema  int              `json:"schema"`
	Host    string           `json:"host,omitzero"`
	Virtual bool             `json:"virtual"`
	GPUs    []gpuEntry       `json:"gpus"`
	Nodes   []model.NUMANode `json:"numa_nodes"`
	Cards   []cardEntry      `json:"cards"`
	// Faults are the links that the tree marks.
	Faults []faultEntry `json:"link_faults"`
	Notes  []string     `json:"notes"`
	// Verdict is given after a measurement.
	Verdict model.Verdict `json:"verdict,omitzero"`
}

type gpuEntry struct {
	Address  string     `json:"address"`
	NUMANode *int       `json:"numa_node"`
	Path     []pcie.Hop `json:"path"`
}

type cardEntry struct {
	Name       string                   `json:"name"`
	Address    string                   `json:"address,omitzero"`
	NUMANode   *int                     `json:"numa_node"`
	DataDirect string                   `json:"data_direct,omitzero"`
	NearestGPU string                   `json:"nearest_gpu,omitzero"`
	Distances  map[string]pcie.Distance `json:"distances"`
	Path       []pcie.Hop               `json:"path,omitzero"`
	Measured   []cellEntry              `json:"measured,omitzero"`
}

type cellEntry struct {
	GPU           string        `json:"gpu,omitzero"`
	NUMANode      *int          `json:"numa_node,omitzero"`
	Distance      pcie.Distance `json:"distance,omitzero"`
	BitsPerSecond float64       `json:"bits_per_second,omitzero"`
	Usual         float64       `json:"usual_bits_per_second,omitzero"`
	Slow          bool          `json:"slow"`
	Starved       bool          `json:"starved,omitzero"`
	Error         string        `json:"error,omitzero"`
}

type faultEntry struct {
	Address string `json:"address"`
	Link    string `json:"link"`
	Detail  string `json:"detail"`
}

// Document has an empty list, never null, where there is nothing.
func (m *Map) Document() Document {
	d := Document{
		Schema: 1, Host: m.Host.Name, Virtual: m.Virtual, Notes: append([]string{}, m.Notes()...),
		GPUs: []gpuEntry{}, Nodes: []model.NUMANode{}, Cards: []cardEntry{}, Faults: []faultEntry{},
	}
	for _, column := range m.Columns {
		if gpu := column.GPU; gpu != nil {
			d.GPUs = append(d.GPUs, gpuEntry{gpu.Address, gpu.NUMANode, gpu.Path})
		} else {
			d.Nodes = append(d.Nodes, column.Node)
		}
	}
	d.Cards = append(d.Cards, lists.Map(m.Cards, m.entryOf)...)
	for _, line := range m.Tree() {
		if line.Fault != "" {
			d.Faults = append(d.Faults, faultEntry{line.Address, line.Link, line.Fault})
		}
	}
	if m.Begun() {
		d.Notes, d.Verdict = append(d.Notes, m.Omissions()...), model.VerdictFailed
		if _, left := m.Next(); !left && !m.Any(func(c Cell) bool { return c.Error != "" || c.inDoubt() }) {
			d.Verdict = model.VerdictPassed
		}
	}
	return d
}

func (m *Map) entryOf(card Card) cardEntry {
	entry := cardEntry{Name: card.Name, Distances: map[string]pcie.Distance{}}
	if own := card.Card; own != nil {
		entry.Address, entry.NUMANode, entry.Path = own.Address, own.NUMANode, own.Path
		if own.DataDirect != nil {
			entry.DataDirect = own.DataDirect.Address
		}
	}
	if card.Nearest >= 0 {
		entry.NearestGPU = m.Columns[card.Nearest].GPU.Address
	}
	for i, cell := range card.Cells {
		measured := cellEntry{
			Distance: cell.Distance, BitsPerSecond: cell.BitsPerSecond, Usual: cell.Usual,
			Slow: cell.Slow(), Starved: cell.Starved, Error: cell.Error,
		}
		if gpu := m.Columns[i].GPU; gpu == nil {
			measured.NUMANode = &m.Columns[i].Node.Number
		} else if measured.GPU = gpu.Address; cell.Distance != "" {
			entry.Distances[gpu.Address] = cell.Distance
		}
		if cell.Tried() {
			entry.Measured = append(entry.Measured, measured)
		}
	}
	return entry
}
