// Package mesh is the screen that runs a test between many hosts, and draws its heat map.
package mesh

import (
	"cmp"
	"context"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

const drawInterval = 200 * time.Millisecond

// firstLink is where the cursor starts, since no host is tested against itself.
var firstLink = mesh.Link{To: 1}

type screen struct {
	w *workspace.Workspace
	// hosts, as they were typed, pattern and rails describe the next mesh.
	hosts   string
	pattern mesh.Pattern
	rails   bool
	// named are the hosts as they were when they were typed. A file is read again for each mesh.
	named []string
	ui.Zones
	shown
}

// shown is the mesh on show, and the user's place in it.
type shown struct {
	// live is nil once the mesh has ended and found has what it left.
	live    *mesh.Run
	found   *mesh.Map
	spec    model.Spec
	failure string
	digest
	// ran means that found is not from the history.
	ran bool

	names  ui.Names
	cursor mesh.Link
	// rail follows the running test, and then goes to the worst, until the user has chosen one.
	rail   int
	chosen bool
	// fault counts the selected one from 1.
	fault int
	// zoom is the most hosts on a block's side, or zero to show them all.
	zoom int
	// page is that of the last view.
	page      page
	faultList ui.Viewport
	hostList  ui.Window
	// summarising shows the whole summary in place of the heat map.
	summarising bool
	viewport    ui.Viewport
}

// A digest is what takes a pass over a whole mesh to find, and so is made once, at its end.
type digest struct {
	judged             mesh.Judgement
	faults             []mesh.Fault
	sentences, remarks []string
	railGrades         []mesh.Grade
	worstRail          int
	medians            map[railHost][2]float64
}

type railHost struct{ rail, host int }

func (s *shown) take(found *mesh.Map, sentences []string) {
	s.found, s.names, s.page = found, ui.ShortNames(found.Hosts), page{}
	s.digest = digest{
		judged: found.Judge(), faults: found.Faults(), sentences: sentences, remarks: found.Remarks(),
		medians: map[railHost][2]float64{},
	}
	if s.railGrades, s.worstRail = found.RailGrades(); !s.chosen {
		s.rail = s.worstRail
	}
}

// New returns the Mesh screen, which shows first if the command line named its hosts.
func New(w *workspace.Workspace) ui.Screen {
	if w.MeshHosts != "" {
		w.Show(workspace.Mesh)
	}
	named, _ := workspace.ReadHosts(w.MeshHosts) // Running the mesh says what is wrong with them.
	return &screen{w: w, hosts: w.MeshHosts, named: named, pattern: mesh.AllPairs}
}

func (s *screen) running() bool { return s.live != nil }

// withMap does nothing until there is a map to show. While the mesh runs, use is called under its lock.
func (s *screen) withMap(use func(found *mesh.Map, rail *mesh.Rail)) {
	look := func(found *mesh.Map, _ string) {
		if found != nil && len(found.Rails) > 0 {
			if s.running() && !s.chosen {
				s.rail = found.LatestRail()
			}
			// A mesh that reads the subnet has its hosts in order of leaf by the time that it has a rail.
			if s.names.Short == nil {
				s.names = ui.ShortNames(found.Hosts)
			}
			use(found, found.Rails[s.rail])
		}
	}
	if s.running() {
		s.live.Look(look)
	} else {
		look(s.found, "")
	}
}

func (s *screen) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case workspace.RecordMsg:
		if msg.Mesh != nil {
			s.recall(msg.Record, msg.Rerun)
		}
	case workspace.ClusterMsg:
		s.hosts, s.named = msg.Text, msg.Hosts
	case workspace.ExitMsg:
		if s.running() {
			s.finish()
		}
		if s.ran && s.w.TakeMesh != nil {
			s.w.TakeMesh(s.found)
		}
	}
}

// poll causes a frame at each interval until the mesh has ended.
func (s *screen) poll() {
	if !s.running() {
		return
	}
	select {
	case <-s.live.Ended():
		s.finish()
	default:
		s.w.AfterAnywhere(drawInterval, s.poll)
	}
}

// finish blocks until the mesh has ended.
func (s *screen) finish() {
	s.live.Stop()
	s.w.Keeper.KeepMesh(s.live)
	found, err := s.live.Wait()
	if err != nil {
		s.failure = err.Error()
	}
	s.take(found, found.Summary())
	s.live, s.ran = nil, true
	s.w.EndJob()
}

// recall shows a mesh from the history, and can run it again with its own settings.
func (s *screen) recall(record history.Record, rerun bool) {
	s.w.Show(workspace.Mesh)
	if s.running() {
		s.w.Say("A mesh is running. Stop it with s to open another.")
		return
	}
	found := record.Mesh.Map
	s.hosts, s.named = strings.Join(found.GivenHosts(), " "), found.GivenHosts()
	s.pattern, s.rails = found.Pattern, found.Rails[0].Device != ""
	s.shown = shown{spec: record.Mesh.Spec, cursor: firstLink}
	s.take(found, record.Mesh.Summary())
	if s.failure = record.Mesh.Error; s.failure == "" && record.Status == model.Stopped {
		s.failure = mesh.ErrStopped.Error()
	}
	if !rerun {
		return
	}
	if s.w.Job != "" {
		s.w.Say("The mesh has not started: " + s.w.Busy() + ".")
	} else if sweep, err := plan.Settings(record.Given).Sweep(); !s.w.Failed(err) {
		s.start(sweep.Base)
	}
}

func (s *screen) askHosts() { s.w.AskCluster(s.hosts) }

// nextSpec is the Test screen's, but for what belongs to the console's own pair of hosts.
func (s *screen) nextSpec() model.Spec {
	sweep, _ := workspace.Portable(plan.SettingsOf(s.w.Settings.Applicable())).Sweep()
	// Every host takes both roles, and rails name the cards themselves.
	if sweep.Base.PeerMemory = ""; s.rails {
		sweep.Base.Cards = ""
	}
	return plan.Bounded(sweep.Base, mesh.UsualDuration)
}

// readsSubnet holds once the user has had the subnet walked, since nothing is walked unasked.
func (s *screen) readsSubnet(test model.Spec) bool {
	return s.w.Subnet != nil && mesh.HasRoutes(test)
}

func (s *screen) start(test model.Spec) {
	hosts, err := workspace.ReadHosts(s.hosts)
	config := mesh.Config{Spec: test, Pair: s.w.Keeper.Pair, Hosts: hosts, Pattern: s.pattern, Rails: s.rails}
	config.Subnet = s.readsSubnet(test)
	if s.w.Failed(cmp.Or(err, config.Validate())) {
		return
	}
	s.w.Job = workspace.Mesh
	s.shown = shown{spec: test, cursor: firstLink}
	s.live = s.w.Hosts.Backend.StartMesh(context.Background(), config)
	s.poll()
}
