package accept

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/store"
)

// Status is Stopped until every step has ended.
func (a *Acceptance) Status() model.Status {
	if a.Finished() {
		return model.Completed
	}
	return model.Stopped
}

// A Document is an acceptance as `accept --json` prints it.
type Document struct {
	Schema int          `json:"schema"`
	Status model.Status `json:"status"`
	*Acceptance
}

// Document shares the acceptance's memory.
func (a *Acceptance) Document() Document { return Document{1, a.Status(), a} }

// Header is the first line of its record.
func (a *Acceptance) Header() store.Header {
	return store.Header{
		ID: a.ID, Kind: store.Acceptance, Started: a.Started, Status: a.Status(), Verdict: a.Verdict,
		Brief: a.Brief, Launcher: a.Launcher, Given: plan.SettingsOf(a.Spec), Used: store.OptionsOf(a.Spec),
		AllHosts: strings.Join(lists.Map(a.Hosts, func(host Host) string { return host.Address }), " "),
	}
}

// recordDetail has what grows with the cluster.
type recordDetail struct {
	Hosts  []Host       `json:"hosts"`
	Meshes []storedMesh `json:"meshes,omitzero"`
}

type storedMesh struct {
	Step StepName `json:"step"`
	mesh.Record
	Mesh *mesh.Map `json:"mesh"`
}

// Body encodes the record.
func (a *Acceptance) Body() (store.Body, error) {
	detail := recordDetail{Hosts: a.Hosts}
	for _, step := range a.Steps {
		for _, record := range step.Meshes {
			detail.Meshes = append(detail.Meshes, storedMesh{step.Name, *record, record.Map})
		}
	}
	return store.NewBody(struct {
		Document
		Hosts []Host `json:"hosts,omitzero"`
	}{Document: a.Document()}, detail)
}

var errNoAcceptance = errors.New("its acceptance does not add up")

// Open decodes what Body gave. A step that was running when it was saved has been interrupted.
func Open(body store.Body) (*Acceptance, error) {
	a, detail := &Acceptance{}, recordDetail{}
	if err := cmp.Or(json.Unmarshal(body.Summary, a), json.Unmarshal(body.Detail, &detail)); err != nil {
		return nil, err
	}
	a.Hosts = detail.Hosts
	addresses := a.addresses()
	isStranger := func(address string) bool {
		_, known := addresses[address]
		return !known
	}
	for _, kept := range detail.Meshes {
		at := slices.IndexFunc(a.Steps, func(step Step) bool { return step.Name == kept.Step })
		if at < 0 || kept.Mesh == nil || slices.ContainsFunc(kept.Mesh.Hosts, isStranger) {
			return nil, errNoAcceptance
		}
		kept.Map = kept.Mesh
		a.Steps[at].Meshes = append(a.Steps[at].Meshes, &kept.Record)
	}
	for i := range a.Steps {
		if a.Steps[i].State == Running {
			a.Steps[i].State = Interrupted
		}
	}
	if len(a.Hosts) < 2 || len(addresses) < len(a.Hosts) || a.Steps == nil || slices.ContainsFunc(a.Repeated, isStranger) {
		return nil, errNoAcceptance
	}
	return a, nil
}
