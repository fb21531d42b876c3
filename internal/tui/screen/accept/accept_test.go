package accept_test

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/accept/accepttest"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/tui/tuitest"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

func recordOf(a *accept.Acceptance) history.Record {
	return history.Record{Header: a.Header(), Acceptance: a}
}

func showing(t *testing.T, a *accept.Acceptance, width, height int) *tuitest.Rig {
	t.Helper()
	return tuitest.New(t, model.Spec{}, width, height).MeetRoCE().Update(workspace.RecordMsg{Record: recordOf(a)})
}

// A script is an acceptance that goes as far as the test takes it.
type script struct {
	config   accept.Config
	found    *accept.Acceptance
	progress accept.Progress
	ended    chan struct{}
	err      error
}

func (s *script) Look(at func(*accept.Acceptance, accept.Progress)) { at(s.found, s.progress) }
func (s *script) Ended() <-chan struct{}                            { return s.ended }
func (s *script) Wait() (*accept.Acceptance, error)                 { return s.found, s.err }

func (s *script) Stop() {
	s.found.Steps[4].State, s.err = accept.Interrupted, accept.ErrStopped
	s.found.Judge()
	close(s.ended)
}

// scripted has each acceptance stand in its bandwidth step.
func scripted(r *tuitest.Rig) *script {
	s := &script{}
	r.Hosts.Backend.StartAccept = func(config accept.Config) workspace.LiveAcceptance {
		*s = script{config: config, found: accepttest.New(4, 2).Acceptance, ended: make(chan struct{})}
		s.found.Steps[4].State, s.found.Steps[5].State, s.found.Steps[6].State = accept.Running, accept.Waiting, accept.Waiting
		s.progress = accept.Progress{Step: accept.Bandwidth, Words: "round 2 of 3", Share: 0.4, Left: 90 * time.Second}
		return s
	}
	return s
}

func TestAnAcceptanceRunsStopsGoesOnAndIsRetried(t *testing.T) {
	r := tuitest.New(t, model.Spec{}, 80, 24).MeetRoCE()
	live := scripted(r)
	r.Keys("6", "r").Shows("e names the hosts first")
	r.Keys("4", "e", "ssh://gpu[01-04]", "enter").Click("6 Accept").Keys("left").Shows("ssh://gpu[01-04]", "5 minutes")
	r.Keys("r").Shows("RUNNING 4 hosts", "40%", "about 01:30 left", "● bandwidth running round 2 of 3", "□ verify")
	if len(live.config.Hosts) != 4 || live.config.Goals.Budget != 5*time.Minute {
		t.Errorf("it runs %+v", live.config)
	}
	r.Keys("4", "r").Shows("an acceptance is running; 6 shows it")
	r.Keys("6", "s").Elapse(time.Second).Shows("UNFINISHED", "R go on")
	if r.Keys("R"); live.config.Earlier == nil || live.config.Retry {
		t.Errorf("it goes on with %+v", live.config)
	}
	live.found = accepttest.Simulated(4, 2, true)
	close(live.ended)
	r.Elapse(time.Second).Shows("FAIL", "R retry", "sound gpu01")
	if r.Keys("R"); live.config.Earlier == nil || !live.config.Retry {
		t.Errorf("it retries with %+v", live.config)
	}
	var taken *accept.Acceptance
	r.TakeAcceptance = func(a *accept.Acceptance) { taken = a }
	if r.Update(workspace.ExitMsg{}); taken != live.found || taken.Finished() || r.Job != "" {
		t.Errorf("the way out left %q running", r.Job)
	}
}

func TestEachFindingShowsItsFixAndOpensItsPair(t *testing.T) {
	a := accepttest.Simulated(16, 4, true)
	r := showing(t, a, 100, 40)
	r.Keys("i").Shows("To do, worst first")
	r.Keys("esc")
	for _, finding := range a.Findings {
		r.Shows(finding.Fix, finding.Command, "▸ "+finding.Hosts[0], "faulty gpu[02-06]", "sound gpu[01,07-16]")
		r.Keys("n")
	}
	for kind, want := range map[string][]string{
		"pcie-link":  {"ssh://gpu02", "ssh://gpu07", "write_bw", "mlx5_3"},
		"corruption": {"ssh://gpu05", "ssh://gpu07", "send_bw", "mlx5_0"},
	} {
		r := showing(t, a, 80, 24)
		r.Keys(strings.Repeat("n", slices.IndexFunc(a.Findings, func(f accept.Finding) bool { return f.Kind == kind })), "enter")
		if got := []string{r.Hosts.From, r.Hosts.Peer, r.Settings.Spec.Test, r.Settings.Spec.Device}; !slices.Equal(got, want) {
			t.Errorf("%s opens %q, want %q", kind, got, want)
		}
	}
}

func TestAClickSelectsACardAndASecondOpensIt(t *testing.T) {
	r := showing(t, accepttest.Simulated(6, 4, true), 200, 50).Click("231✗")
	if r.Shows("gpu02 mlx5_3", "Gen5x8", "the lowest rate is 58% of it"); r.Showing != workspace.Accept {
		t.Fatal("one click opened the pair")
	}
	if r.Click("231✗"); r.Hosts.From != "ssh://gpu02" {
		t.Errorf("the console is at %q", r.Hosts.From)
	}
}

func TestTheHistoryOpensLabelsExportsAndDeletesOne(t *testing.T) {
	t.Chdir(t.TempDir())
	a := accepttest.Simulated(6, 2, true)
	r := tuitest.New(t, model.Spec{}, 80, 24).MeetRoCE().Save(recordOf(a)).Keep(1)
	r.Await("e", "handover", "enter").Shows("acceptance", a.Brief, "[handover]", "ssh://gpu[01-06]")
	r.Await("enter").Shows("FAIL", a.Brief)
	r.Await("E", "enter").Shows("Wrote")
	if page, err := os.ReadFile("bandscope-" + a.ID + ".html"); err != nil || !strings.Contains(string(page), a.Brief) {
		t.Errorf("the report lacks the verdict (%v)", err)
	}
	live := scripted(r)
	if r.Await("3").Await("r"); len(live.config.Hosts) != 6 || live.config.Earlier != nil {
		t.Errorf("it runs again with %+v", live.config)
	}
	if r.Await("3").Await("d", "y", "enter"); strings.Contains(r.Text(), "handover") {
		t.Errorf("it is not deleted:\n%s", r.Text())
	}
}

func TestAnyKeysAtAnySizeStayInTheFrame(t *testing.T) {
	keys := strings.Fields("n n up down down left right right pgup pgdown home end tab v z i esc 6 6 U y")
	for _, size := range [][2]int{{2, 1}, {7, 40}, {300, 2}} {
		a, random := accepttest.Simulated(size[0], size[1], true), rand.New(rand.NewPCG(uint64(size[0]), 0))
		a.Hosts[0].Name, a.Hosts[0].Cards[0].Device = "世界\x1b[2J\r", "\a"+strings.Repeat("d", 99)
		a.Findings[0].Summary, a.Findings[0].Command, a.Sound = "\x1b[2J\n", strings.Repeat("\bx", 900), "\a"
		r := showing(t, a, 80, 24)
		for step := range 120 {
			if step%5 == 0 {
				// This leaves the screen half of its rows.
				r.Say(strings.Repeat("a long message ", 300))
			}
			lines := strings.Split(r.View(), "\n")
			spills := func(line string) bool {
				return ui.Width(line) > r.Width || strings.ContainsFunc(line, unicode.IsControl)
			}
			if len(lines) != r.Height || slices.ContainsFunc(lines, spills) {
				t.Fatalf("this is not %dx%d:\n%q", r.Width, r.Height, lines)
			}
			switch random.IntN(8) {
			case 0:
				r.Update(tea.WindowSizeMsg{Width: 80 + random.IntN(2)*random.IntN(130), Height: 24 + random.IntN(2)*random.IntN(30)})
			case 1:
				r.Update(tea.MouseMsg{X: random.IntN(r.Width), Y: 1 + random.IntN(r.Height-2), Button: tea.MouseButton(1 + random.IntN(5))})
			default:
				r.Keys(keys[random.IntN(len(keys))])
			}
		}
	}
}

func TestALossyTransportIsNotTakenFromTheTestScreen(t *testing.T) {
	r := tuitest.New(t, model.Spec{Test: "send_bw", Transport: "udp"}, 80, 24).MeetRoCE()
	live := scripted(r)
	r.Keys("4", "e", "ssh://gpu[01-04]", "enter").Click("6 Accept").Keys("r").Shows("RUNNING 4 hosts")
	if got := live.config.Spec.Transport; got != "" {
		t.Errorf("it runs on %s", got)
	}
}
