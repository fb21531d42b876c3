package mesh

import (
	"image"
	"slices"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
	"github.com/bandscope/bandscope/internal/units"
)

const (
	// From sideWidth the other panels stand beside the map, and not under it.
	sideWidth = 110
	// footRows hold the cursor's link, and the next mesh or the progress.
	footRows = 2
)

// Status leaves the other screens the test's, since a mesh has hosts of its own.
func (s *screen) Status(int) (state string, ok bool) {
	switch {
	case s.running():
		state = ui.Accent.Paint("● running")
	case s.failure != "":
		state = ui.Bad.Paint("✗ not finished")
	case s.judged.Verdict == model.VerdictFailed && s.judged.Faulty:
		state = ui.Bad.Paint("✗ " + s.judged.Brief)
	case s.judged.Verdict == model.VerdictFailed:
		state = ui.Warning.Paint("✗ " + s.judged.Brief)
	case s.judged.Verdict == model.VerdictPassed:
		state = ui.Good.Paint("✓ no fault")
	}
	return state, s.w.Showing == workspace.Mesh
}

func (s *screen) View(width, height int) (lines []string) {
	s.Zones = nil
	progress := s.progress()
	s.withMap(func(found *mesh.Map, rail *mesh.Rail) {
		lines = []string{ui.Shorten(s.verdict(found, rail), width)}
		if s.summarising {
			box := ui.Panel{Title: "Summary", Lines: ui.Bullets(width-ui.PanelColumns, s.sentences...)}
			lines = append(lines, s.viewport.Render(box, width, height-1)...)
			return
		}
		lines = slices.Concat(lines, s.panels(found, rail, image.Rect(0, 1, width, max(1, height-footRows))),
			s.foot(found, rail, progress, width))
	})
	if lines == nil {
		opening := " A mesh runs one test between many hosts, and names what is at fault."
		if s.running() {
			opening = ui.Accent.Paint(" " + progress)
		}
		lines = append([]string{ui.Shorten(opening, width)}, s.setup(1, width, height-1)...)
	}
	return ui.Exactly(lines, height)
}

func (s *screen) progress() (words string) {
	if s.running() {
		s.live.Look(func(_ *mesh.Map, progress string) {
			words = report.Join(" · ", units.Clock(time.Since(s.live.Started)), text.Printable(progress))
		})
	}
	return words
}

// verdict is the first line: the answer, what it is of, and what a link had to reach.
func (s *screen) verdict(found *mesh.Map, rail *mesh.Rail) string {
	hosts := units.Several(len(found.Hosts), "host")
	badge, words := ui.BadFill.Paint(" FAIL "), s.judged.Brief+" among "+hosts
	switch {
	case s.running():
		badge, words = ui.Selected.Paint("RUNNING"), hosts
	case found.Blames == nil || s.failure != "":
		badge, words = ui.WarningFill.Paint(" UNFINISHED "), hosts
	case s.judged.Verdict == model.VerdictPassed:
		badge, words = ui.GoodFill.Paint(" PASS "), "no fault among "+hosts
	case !s.judged.Faulty:
		badge = ui.WarningFill.Paint(" UNSURE ")
	}
	return " " + report.Join("  ", badge, ui.Strong.Paint(words), s.goal(found, rail),
		ui.Dim.Paint(describe(s.spec, found.Pattern, false, "")))
}

func (s *screen) goal(found *mesh.Map, rail *mesh.Rail) string {
	switch typical, share := found.Goal(rail); {
	case share == 0:
		return ""
	case found.IsLatency:
		return "goal within " + found.Share(share) + " of " + units.Duration(typical)
	default:
		return "goal " + found.Share(share) + " of " + s.w.Unit.Rate(typical)
	}
}

// panels gives the map a size that the cursor cannot change, or its blocks would move under it.
func (s *screen) panels(found *mesh.Map, rail *mesh.Rail, area image.Rectangle) []string {
	if area.Dx() < sideWidth {
		const mapRows, leastRows = 3, 4
		box, _ := s.findings(area.Dx()-ui.PanelColumns, false)
		most := max(area.Dy()-len(found.Hosts)-mapRows, min(len(s.faults)+ui.PanelRows, area.Dy()/3), leastRows)
		heat, findings := ui.CutRows(area, area.Dy()-min(len(box.Lines)+ui.PanelRows, most, area.Dy()/2))
		return append(s.mapPanel(found, rail, heat), s.findingsPanel(findings)...)
	}
	heat, side := ui.CutColumns(area, area.Dx()-ui.Clamp(area.Dx()/3, 42, 64))
	findings, hosts := ui.CutRows(side, area.Dy()-min(len(found.Hosts)+ui.PanelRows+1, area.Dy()/2))
	return ui.Beside(s.mapPanel(found, rail, heat), append(s.findingsPanel(findings), s.hostsPanel(found, rail, hosts)...))
}

// foot gives the link both of its rows if it needs them, unless there is progress to show.
func (s *screen) foot(found *mesh.Map, rail *mesh.Rail, progress string, width int) []string {
	link := found.Describe(rail, s.cursor)
	if s.running() {
		return []string{ui.Shorten(" ▸ "+link, width), ui.Accent.Paint(ui.Shorten("   "+progress, width))}
	}
	return append(ui.Plain.Wrap(" ▸ ", link, width-1), ui.Dim.Paint(ui.Shorten("   "+s.nextInWords(), width)))
}

func (s *screen) nextInWords() string {
	return "r runs " + describe(s.nextSpec(), s.pattern, s.rails, units.Several(len(s.named), "host"))
}

func testName(test model.Spec) string {
	return report.Join(" ", test.Test, test.Transport, plan.SettingsOf(test)["size"])
}

func describe(test model.Spec, pattern mesh.Pattern, rails bool, hosts string) string {
	parts := []string{testName(test), string(pattern)}
	if rails {
		parts = append(parts, "all cards")
	}
	return text.Printable(report.Join(" · ", append(parts, hosts)...))
}
