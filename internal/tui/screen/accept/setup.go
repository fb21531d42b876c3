package accept

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
	"github.com/bandscope/bandscope/internal/units"
)

// next describes the next acceptance.
type next struct {
	// hosts are as they were typed, and named as they were read then. A file of them is read again for each run.
	hosts string
	named []string
	// budget is zero until it has been chosen.
	budget time.Duration
	// file is one of settings, and fromFile what it held when it was loaded.
	file     string
	fromFile *accept.Config
	// like is an acceptance from the history, whose settings take the place of the Test screen's.
	like *accept.Acceptance
}

var budgets = []time.Duration{
	30 * time.Second, time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 20 * time.Minute,
	30 * time.Minute, time.Hour, 2 * time.Hour, 4 * time.Hour,
}

var purposes = map[accept.StepName]string{
	accept.Doctor:    "checks each host's ports, PCIe links and limits",
	accept.Inventory: "finds the odd one out in firmware, driver and link",
	accept.Subnet:    "walks InfiniBand for degraded or failing cables",
	accept.Load:      "loads all the cards of each host at once",
	accept.Bandwidth: "holds each rail's links to line rate and each other",
	accept.Latency:   "times the same links",
	accept.Verify:    "checks every byte that each card sends and receives",
}

// siteOptions say how traffic gets through at a site. The Test screen's others belong to the test that is on it.
var siteOptions = append(spec.OptionNames(spec.SuiteWide), "transport")

// settings has all of the next acceptance but its hosts.
func (s *screen) settings() accept.Config {
	site, _ := workspace.Portable(plan.SettingsOf(s.w.Settings.Applicable()).Only(siteOptions...)).Sweep()
	if spec.Lossy(&site.Base) {
		// It proves no link. A machine with no card has one by default, and may still accept hosts that have cards.
		site.Base.Transport = ""
	}
	config := accept.NewConfig(site.Base, s.w.Keeper.Pair, nil)
	if s.fromFile != nil {
		config = *s.fromFile
	} else if s.like != nil {
		config.Spec, config.Goals, config.Plans = s.like.Spec, s.like.Goals, s.like.Plans
	}
	config.Goals.Budget = cmp.Or(s.budget, config.Goals.Budget, accept.UsualBudget)
	return config
}

func (s *screen) config() (config accept.Config, err error) {
	config = s.settings()
	config.Hosts, err = workspace.ReadHosts(s.hosts)
	return config, err
}

func (s *screen) askHosts() { s.w.AskCluster(s.hosts) }

func (s *screen) askFile() {
	choices, _ := filepath.Glob("*.toml") // The pattern is sound.
	s.w.Ask(&ui.Prompt{Question: "Settings (a TOML file, or none):", Text: s.file, Choices: choices, Accept: s.loadFile})
}

// loadFile with no name goes back to the usual settings.
func (s *screen) loadFile(typed string) error {
	chosen := next{hosts: s.hosts, named: s.named, file: strings.TrimSpace(typed)}
	if chosen.file != "" {
		config := (&screen{w: s.w}).settings()
		if err := config.ReadFile(workspace.ExpandHome(chosen.file)); err != nil {
			return err
		}
		chosen.fromFile = &config
	}
	s.next, s.preparing = chosen, true
	return nil
}

func (s *screen) stepBudget(step int) {
	at, exact := slices.BinarySearch(budgets, s.settings().Goals.Budget)
	if exact || step < 0 {
		at += step
	}
	s.budget = budgets[ui.Clamp(at, 0, len(budgets)-1)]
}

// setup fills the screen until there is an acceptance: the next one's settings, and what it will do.
func (s *screen) setup(width, height int) []string {
	config := s.settings()
	lines := []string{" An acceptance tests a whole cluster, and lists what is at fault."}
	formWidth := width
	if width >= sideWidth {
		formWidth = width / 2
	}
	form := s.form(config, formWidth)
	left := slices.Concat(form.Render(formWidth, len(form.Lines)+ui.PanelRows),
		planPanel(config).Render(formWidth, len(accept.Steps)+ui.PanelRows))
	height--
	if width < sideWidth {
		return slices.Concat(lines, left, s.hostsPanel(len(left)+1, 0, width, height-len(left)))
	}
	left = append(left, guide(formWidth).Render(formWidth, height-len(left))...)
	return append(lines, ui.Beside(left[:min(len(left), max(0, height))], s.hostsPanel(1, formWidth, width-formWidth, height))...)
}

func (s *screen) form(config accept.Config, width int) ui.Panel {
	const top, labelColumns, arrowColumns = 2, 12, 2
	box := ui.Panel{Title: "Next acceptance", Border: ui.Accent}
	add := func(key, label, value string, click func(x int)) {
		s.OnClick(0, top+len(box.Lines), width, 1, func(x, _ int) { click(x) })
		box.Lines = append(box.Lines, ui.Accent.Paint(ui.Fit(key, 3))+ui.Fit(label, labelColumns-3)+text.Printable(value))
	}
	add("e", "hosts", cmp.Or(s.hosts, "none yet: ssh://node[01-16], @FILE or slurm"), func(int) { s.askHosts() })
	add("←→", "budget", "◂ "+budgetWords(config.Goals.Budget)+" ▸", func(x int) {
		if x < ui.PanelColumns/2+labelColumns+arrowColumns {
			s.stepBudget(-1)
		} else {
			s.stepBudget(1)
		}
	})
	add("p", "goals", goalWords(config.Goals)+report.Known(", from %s", s.file), func(int) { s.askFile() })
	options := report.Join(", ", lists.Map(accept.Options, func(name string) string {
		return report.Known(name+" %s", plan.Option(name).Get(config.Spec))
	})...)
	switch options = cmp.Or(options, "the usual"); {
	case s.fromFile != nil:
		add("p", "options", options, func(int) { s.askFile() })
	case s.like != nil:
		add("p", "options", options+", as in "+s.like.ID, func(int) { s.askFile() })
	default:
		add("2", "options", options+", from the Test screen", func(int) { s.w.Show(workspace.Test) })
	}
	if s.w.Settings.Fallback() != "" && config.Spec.Transport == workspace.TCP {
		box.Lines = append(box.Lines, ui.Warning.Wrap("⚠ ", workspace.FallbackAdvice, width-ui.PanelColumns)...)
	}
	return box
}

func budgetWords(budget time.Duration) string {
	switch {
	case budget%time.Hour == 0:
		return units.Several(int(budget/time.Hour), "hour")
	case budget%time.Minute == 0:
		return units.Several(int(budget/time.Minute), "minute")
	}
	return budget.String()
}

func goalWords(goals accept.Goals) string {
	var bandwidth string
	if goals.Bandwidth > 0 {
		bandwidth = units.BitRate(goals.Bandwidth)
	}
	return report.Join(", ", report.Known("%.4g%% of line rate", 100*goals.LineShare), bandwidth,
		fmt.Sprintf("%.4g%% of the typical link", 100*goals.OutlierBelow), report.Known("at most %v", goals.Latency))
}

func planPanel(config accept.Config) ui.Panel {
	box := ui.Panel{Title: "Steps"}
	for _, name := range accept.Steps {
		mark, ink, words := "□", ui.Plain, purposes[name]
		if config.Plans[name].Off {
			mark, ink, words = "-", ui.Dim, "is switched off"
		}
		box.Lines = append(box.Lines, ink.Paint(mark+" "+ui.Fit(string(name), stepColumns))+ui.Dim.Paint(words))
	}
	return box
}

func guide(width int) ui.Panel {
	return ui.Panel{Title: "What you get", Lines: ui.Bullets(width-ui.PanelColumns,
		"A verdict. Cards are held to line rate as well as to each other, so a cluster that is slow everywhere fails.",
		"A list of things to do, worst first, each with its evidence, its fix and the command that tests it again.",
		"The sound hosts and the faulty ones, as ranges that Slurm takes. A host that is gone costs only its own cards.",
		"After a repair, R repeats only what failed. E writes the report to hand over.",
		"The patterns are chosen to fit the budget. A stopped acceptance keeps what it has, and R goes on with it.",
	)}
}

func (s *screen) hostsPanel(top, left, width, height int) []string {
	s.OnClick(left, top, width, height, func(int, int) { s.askHosts() })
	room := width - ui.PanelColumns
	box := ui.Panel{Title: "Hosts", Lines: ui.Dim.Wrap("", workspace.ClusterAdvice, room)}
	if len(s.named) > 0 {
		// A frame has room for no more than this.
		inSight := s.named[:min(len(s.named), max(0, room*height/2))]
		box.TopRight, box.Lines = units.Several(len(s.named), "host"), ui.Plain.Wrap("", strings.Join(inSight, " "), room)
	}
	return box.Render(width, height)
}
