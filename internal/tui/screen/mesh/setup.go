package mesh

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
	"github.com/bandscope/bandscope/internal/units"
)

const cablesAdvice = "That follows from the subnet's routes, which are read when the mesh starts. A few pairs " +
	"cross every cable between switches, and tests run together only if they share none."

var patternUses = map[mesh.Pattern]string{
	mesh.AllPairs: "every host to every other", mesh.Quick: "one partner each, both ways",
	mesh.Ring: "each host to the next", mesh.Bisection: "one half to the other, at once",
	mesh.ManyToOne: "all to the first host, at once", mesh.OneToMany: "the first host to all, at once",
	mesh.Cables: "each cable between switches, each way",
}

// setup fills the screen until there is a map: the next mesh's settings, and the links that it would test.
func (s *screen) setup(top, width, height int) []string {
	formWidth := width
	if width >= sideWidth {
		formWidth = max(62, width*2/5)
	}
	form := s.form(top, formWidth)
	rows := min(height, len(form.Lines)+ui.PanelRows)
	lines := form.Render(formWidth, rows)
	if width < sideWidth {
		return append(lines, s.preview(width, height-rows)...)
	}
	if !s.running() {
		s.OnClick(0, top+rows, formWidth, height-rows, func(_, _ int) { s.askHosts() })
	}
	return ui.Beside(append(lines, s.guide(formWidth, height-rows)...), s.preview(width-formWidth, height))
}

// guide says how links are judged, and lists the hosts in the room that is left.
func (s *screen) guide(width, height int) []string {
	slow := fmt.Sprintf("under %.0f%% of the typical bandwidth", 100*mesh.UsualBandwidthShare)
	if plan.IsLatency(s.nextSpec()) {
		slow = fmt.Sprintf("over %g times the typical latency", mesh.UsualLatencyFactor)
	}
	box := ui.Panel{Title: "What it finds", Lines: ui.Bullets(width-ui.PanelColumns,
		"A link is bad if its test fails, or if it has "+slow+" when it runs again alone.",
		"Bad links are traced to a host, a card, a port, a pair or a group. A host that is gone costs only its own links.",
		s.subnetAdvice(),
		"many-to-one and one-to-many grade no link. They give the sum and the fairness.",
	)}
	rows := len(box.Lines) + ui.PanelRows
	if height-rows <= ui.PanelRows {
		return box.Render(width, height)
	}
	hosts := ui.Panel{Title: "Hosts", Lines: ui.Dim.Wrap("", workspace.ClusterAdvice, width-ui.PanelColumns)}
	if count := len(s.named); count > 0 {
		to := min(count, height-rows-ui.PanelRows)
		hosts.Lines, hosts.BottomRight = text.PrintableAll(s.named[:to]), ui.OutOfSight(0, to, count)
	}
	return append(box.Render(width, rows), hosts.Render(width, height-rows)...)
}

func (s *screen) subnetAdvice() string {
	if s.pattern == mesh.Cables || s.readsSubnet(s.nextSpec()) {
		return "The subnet's routes are read first, so that a cable or a switch can be named too."
	}
	return "With the pattern cables, or after a walk on the Subnet screen, a cable or a switch can be named too."
}

func (s *screen) form(top, width int) ui.Panel {
	const labelColumns = 11
	box := ui.Panel{Title: "Next mesh", Border: ui.Accent, BottomLeft: s.effort()}
	add := func(key, label, value string, click func()) {
		if !s.running() {
			s.OnClick(0, top+1+len(box.Lines), width, 1, func(_, _ int) { click() })
		}
		box.Lines = append(box.Lines, ui.Accent.Paint(key)+" "+ui.Fit(label, labelColumns-2)+text.Printable(value))
	}
	cards := "one card on each host"
	if s.rails {
		cards = "[x] all, each against its counterpart"
	}
	add("e", "hosts", cmp.Or(s.hosts, "none yet: ssh://node[01-16], @FILE or slurm"), s.askHosts)
	add("2", "test", testName(s.nextSpec())+", from the Test screen", func() { s.w.Show(workspace.Test) })
	add("A", "cards", cards, s.toggleRails)
	key, label := "m", "pattern"
	for _, pattern := range mesh.Patterns {
		choice := "( ) "
		if pattern == s.pattern {
			choice = "(•) "
		}
		add(key, label, choice+string(pattern)+": "+patternUses[pattern], func() { s.pattern = pattern })
		key, label = " ", ""
	}
	if s.w.Settings.Fallback() != "" {
		box.Lines = append(box.Lines, ui.Warning.Wrap("⚠ ", workspace.FallbackAdvice, width-ui.PanelColumns)...)
	}
	box.Lines = append(box.Lines, ui.Bad.Wrap("✗ ", s.failure, width-ui.PanelColumns)...)
	return box
}

// effort is a lower bound, since hosts have to be reached and outliers run again.
func (s *screen) effort() string {
	if len(s.named) < 2 {
		return ""
	}
	steps := s.pattern.Steps(len(s.named))
	if steps == 0 {
		return units.Several(len(s.named), "host")
	}
	words := units.Several(len(s.named), "host") + ", " + units.Several(steps, "step") +
		report.Known(", at least %v", time.Duration(steps)*s.nextSpec().Duration)
	if s.rails {
		words += " for each card"
	}
	return words
}

// preview has an example in place of hosts that are missing, or too many to draw.
func (s *screen) preview(width, height int) []string {
	const exampleHosts, stepColumns = 8, 4
	box, labels := ui.Panel{Title: "Who sends to whom, and in which step"}, ui.ShortNames(s.named)
	if s.pattern == mesh.Cables {
		box.Lines = ui.Plain.Wrap("", cablesAdvice, width-ui.PanelColumns)
		return box.Render(width, height)
	}
	nameWidth := max(labels.Width, ui.Width(corner))
	columns, rows := ui.GridRoom(nameWidth, width-ui.PanelColumns, height-ui.PanelRows)
	box.TopRight = labels.Common
	if room := min(rows, columns/stepColumns); len(s.named) < 2 || len(s.named) > room {
		labels.Short = nil
		for host := range ui.Clamp(room, 2, exampleHosts) {
			labels.Short = append(labels.Short, strconv.Itoa(host+1))
		}
		box.TopRight = ui.Dim.Paint(fmt.Sprintf("as with %d hosts", len(labels.Short)))
	}
	order := s.pattern.Order(len(labels.Short))
	grid := ui.Grid{Corner: corner, Rows: labels.Short, Columns: labels.Short, Tile: func(from, to int) ui.Tile {
		if step, tested := order[mesh.Link{From: from, To: to}]; tested {
			return ui.Tile{Ink: ui.Accent, Figure: strconv.Itoa(step)}
		}
		return ui.Tile{Ink: ui.Dim}
	}}
	box.Lines = grid.Render(nameWidth, width-ui.PanelColumns, height-ui.PanelRows)
	return box.Render(width, height)
}
