package history

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/bounded"
	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/engine/run"
	"github.com/bandscope/bandscope/internal/farend"
	"github.com/bandscope/bandscope/internal/store"
	"github.com/bandscope/bandscope/internal/topology"
	"github.com/bandscope/bandscope/internal/units"
)

// SystemNames is the node-name map of the stock tools.
const SystemNames = "/etc/rdma/ib-node-name-map"

// ReadNames reads the node-name map in a file. With no path it reads the system's, which need not exist.
func ReadNames(path string) (topology.Names, error) {
	names, err := readFile(cmp.Or(path, SystemNames), topology.ReadNames)
	if path == "" && errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return names, err
}

// ApplyNames gives a subnet the names of ReadNames. With an error, it keeps its own.
func ApplyNames(s *topology.Subnet, path string) error {
	names, err := ReadNames(path)
	if err == nil {
		s.Rename(names)
	}
	return err
}

// BySystemNames applies the system's node-name map. Under a damaged one the switches keep their own names.
func BySystemNames(s *topology.Subnet) { _ = ApplyNames(s, "") }

// FarEndFinder names switches by the system's node-name map.
func FarEndFinder(pair run.Pair, onPeer bool) farend.Finder {
	return farend.Finder{Pair: pair, OnPeer: onPeer, Rename: BySystemNames}
}

// ReadDump is topology.ReadDump of a file.
func ReadDump(path string) (*topology.Subnet, error) { return readFile(path, topology.ReadDump) }

func readFile[T any](path string, read func(io.Reader) (T, error)) (value T, _ error) {
	file, err := bounded.Open(path, topology.LargestDump)
	if err != nil {
		return value, err
	}
	defer file.Close()
	if value, err = read(file); err != nil && !errors.As(err, new(*fs.PathError)) {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return value, err
}

// A Discovery is a subnet as it was found, with what was amiss.
type Discovery struct {
	store.Header
	Subnet   *topology.Subnet
	Findings []doctor.SubnetFinding
}

type discoverySummary struct {
	Schema   int                    `json:"schema"`
	Counts   topology.Census        `json:"counts"`
	Findings []doctor.SubnetFinding `json:"findings,omitzero"`
}

// NewDiscovery judges a subnet. peer is the HOST through which it was seen, if any.
func NewDiscovery(s *topology.Subnet, findings []doctor.SubnetFinding, peer string) Discovery {
	started := cmp.Or(s.Taken, time.Now())
	h := store.Header{
		ID:   store.NewID(started),
		Kind: store.Subnet, Started: started, Status: model.Completed, Verdict: model.VerdictPassed,
		Peer: peer, Subject: units.Several(s.Census().Links, "link"), Outcome: units.Several(len(findings), "finding"),
	}
	if s.IsPartial() || slices.ContainsFunc(findings, doctor.SubnetFinding.Fails) {
		h.Verdict = model.VerdictFailed
	}
	return Discovery{h, s, findings}
}

// Save adds the discovery to a history, among its Subnets.
func (d Discovery) Save(to store.Store) error {
	body, err := store.NewBody(discoverySummary{1, d.Subnet.Census(), d.Findings}, d.Subnet)
	if err == nil {
		err = to.Subnets().Save(store.Record{Header: d.Header, Body: body})
	}
	if err != nil {
		return fmt.Errorf("the discovery is not in the history: %w", err)
	}
	return nil
}

// LoadDiscovery reads one of a history's Subnets.
func LoadDiscovery(from store.Store, id string) (Discovery, error) {
	stored, err := from.Subnets().Load(id)
	if err != nil {
		return Discovery{}, err
	}
	var summary discoverySummary
	s := &topology.Subnet{}
	err = cmp.Or(json.Unmarshal(stored.Body.Summary, &summary), json.Unmarshal(stored.Body.Detail, s))
	if err == nil && (stored.Kind != store.Subnet || slices.Contains(s.Nodes, nil)) {
		err = errors.New("it is no record of a subnet")
	}
	if err != nil {
		return Discovery{}, from.Subnets().Unreadable(id, err)
	}
	s.Index()
	return Discovery{stored.Header, s, summary.Findings}, nil
}

// FindDiscovery reads the one that an id, a part of one, last or last~N stands for, or the newest with a label.
func FindDiscovery(from store.Store, name string, warn func(error)) (Discovery, error) {
	index := from.Subnets().Index(warn)
	headers, err := index.Find(name)
	if errors.Is(err, store.ErrNoMatch) {
		err = fmt.Errorf("no discovery matches %q, of the %d that `bandscope history` lists", name, len(index.Headers))
	}
	if err != nil {
		return Discovery{}, err
	}
	return LoadDiscovery(from, headers[len(headers)-1].ID)
}
