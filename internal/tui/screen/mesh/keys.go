package mesh

import (
	"slices"
	"strconv"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

func (s *screen) Actions() []ui.Action {
	var rails int
	s.withMap(func(found *mesh.Map, _ *mesh.Rail) { rails = len(found.Rails) })
	idle, drawn := !s.running(), rails > 0
	const busy, empty = "the mesh is running", "there is no heat map yet"
	summary := ui.Bind("v", "view the whole summary, or the heat map again", s.toggleSummary).
		HintIf(drawn && idle, "summary").RefuseIf(!drawn, empty).RefuseIf(!idle, busy)
	if s.summarising {
		return append(s.viewport.Actions(), summary.Hint("heat map"))
	}
	walk := func(key string) { s.showRail((s.rail + map[string]int{"[": rails - 1, "]": 1}[key]) % rails) }
	return []ui.Action{
		ui.Bind("e", "name the hosts: ranges, @FILE, or slurm for the allocation", s.askHosts).
			HintIf(idle, "hosts").RefuseIf(!idle, busy),
		ui.Bind("m", "take the next pattern", s.nextPattern).HintIf(!drawn, "pattern").RefuseIf(!idle, busy),
		ui.Bind("A", "test all cards, each against its counterpart, or only one", s.toggleRails).
			HintIf(!drawn, "all cards").RefuseIf(!idle, busy),
		ui.Bind("r", "run the mesh, with the Test screen's settings", func() { s.start(s.nextSpec()) }).HintIf(idle, "run").
			RefuseIf(!idle, busy).RefuseIf(s.hosts == "", "e names the hosts first").Refuse(s.w.Busy()).Traffic(),
		ui.Bind("s", "stop the test", func() { s.live.Stop() }).HintIf(!idle, "stop").RefuseIf(idle, "no mesh is running"),
		summary,
		ui.BindEach(ui.Arrows, "move to another block", s.move).RefuseIf(!drawn, empty),
		ui.Jump(s.move).RefuseIf(!drawn, empty),
		ui.Bind("n", "move to the next fault", s.nextFault).
			HintIf(s.judged.Verdict == model.VerdictFailed && drawn, "next fault").RefuseIf(!drawn, empty),
		ui.BindEach("+ -", "zoom in on the cursor, or out", s.scale).Parts("zoom in on the cursor", "zoom out").
			HintIf(drawn && (!s.page.figures || s.page.span > 1 || s.zoom > 0), "zoom").RefuseIf(!drawn, empty),
		ui.BindEach("[ ]", "show the previous rail, or the next", walk).Parts("show the previous rail", "show the next rail").
			HintIf(rails > 1, "rail").RefuseIf(rails < 2, "there is one rail"),
		ui.Bind("enter", "open this pair on the Test screen", s.open).
			HintIf(drawn, "open").RefuseIf(!drawn, empty),
	}
}

func (s *screen) nextPattern() {
	s.pattern = mesh.Patterns[(slices.Index(mesh.Patterns, s.pattern)+1)%len(mesh.Patterns)]
	s.sayNext()
}

func (s *screen) toggleRails() {
	s.rails = !s.rails
	s.sayNext()
}

// sayNext shows a change to the next mesh while a map covers its settings.
func (s *screen) sayNext() {
	s.withMap(func(*mesh.Map, *mesh.Rail) { s.w.Say(s.nextInWords()) })
}

func (s *screen) showRail(rail int) { s.rail, s.chosen = rail, true }

func (s *screen) open() { s.withMap(s.openPair) }

func (s *screen) toggleSummary() { s.summarising, s.viewport = !s.summarising, ui.Viewport{} }

func (s *screen) Back() bool {
	left := s.summarising
	s.summarising = false
	return left
}

// move puts the cursor on the worst link of the next block.
func (s *screen) move(key string) {
	s.withMap(func(found *mesh.Map, rail *mesh.Rail) {
		span := max(1, s.page.span)
		step := func(host, blocks int) int { return ui.Clamp(host+blocks*span, 0, len(found.Hosts)-1) / span * span }
		corner := mesh.Link{From: step(s.cursor.From, ui.Rows[key]), To: step(s.cursor.To, ui.Columns[key])}
		s.cursor, _ = found.Worst(rail, corner, span)
	})
}

// scale sets the span too, since several keys may come before the next view.
func (s *screen) scale(key string) {
	s.zoom = max(1, s.page.span/4)
	if key == "-" {
		s.zoom = min(max(1, s.page.span)*4, mesh.MostHosts)
	}
	s.page = page{frame: frame{span: s.zoom}}
}

// nextFault walks the bad links of a mesh that blames nothing.
func (s *screen) nextFault() {
	if len(s.faults) == 0 {
		s.withMap(s.nextBad)
		return
	}
	s.showFault(s.fault % len(s.faults))
}

func (s *screen) showFault(number int) {
	s.fault, s.cursor = number+1, s.faults[number].Link
	s.showRail(s.faults[number].Rail)
}

func (s *screen) nextBad(found *mesh.Map, rail *mesh.Rail) {
	hosts := len(found.Hosts)
	link := func(at int) mesh.Link { return mesh.Link{From: at / hosts, To: at % hosts} }
	isBad := func(at int) bool { return found.Grade(rail, link(at)) >= mesh.Starved }
	if at := ui.NextWhere(s.cursor.From*hosts+s.cursor.To, hosts*hosts, isBad); at >= 0 {
		s.cursor = link(at)
	} else {
		s.w.Say("No link is bad.")
	}
}

func (s *screen) openPair(found *mesh.Map, rail *mesh.Rail) {
	if s.cursor.From == s.cursor.To {
		s.w.Say("That is one host. Move to a pair first.")
		return
	}
	settings := plan.SettingsOf(s.spec)
	delete(settings, "duration")
	if rail.Device != "" {
		for _, end := range []string{"", "peer-"} {
			settings[end+"device"], settings[end+"port"] = rail.Device, strconv.Itoa(rail.Port)
		}
	}
	from, to := found.Hosts[s.cursor.From], found.Hosts[s.cursor.To]
	s.w.Failed(s.w.Move(workspace.Move{From: from, Peer: to, Settings: settings, Show: workspace.Test}))
}
