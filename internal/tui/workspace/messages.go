package workspace

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/plan"
)

// The screens that other screens open or ask about. One that none does needs no name here.
const (
	Fabric  = "Fabric"
	Test    = "Test"
	History = "History"
	Mesh    = "Mesh"
	Watch   = "Watch"
	Sweep   = "Sweep"
	Suite   = "Suite"
	Subnet  = "Subnet"
	Accept  = "Accept"

	Topology = "Topology"
)

type (
	// ShownMsg says that a screen has been opened.
	ShownMsg struct{}
	// MovedMsg says that the console has left these hosts.
	MovedMsg struct{ From, Peer string }
	// JobEndedMsg says that a run, a suite, a mesh or an acceptance has ended.
	JobEndedMsg struct{}
	// TimerMsg follows a function that was given to After.
	TimerMsg struct{}
	// ExitMsg comes once the terminal has been restored. A screen may then block until its job has ended.
	ExitMsg struct{}

	// AimMsg asks the Test screen to use a port or a transport.
	AimMsg struct{ Target }
	// CardsMsg asks the Test screen to use a list of cards, or with none one port again.
	CardsMsg struct{ Cards string }
	// LoadMsg asks the Test screen to take settings. It runs them if Start is set, and otherwise shows the Remark.
	LoadMsg struct {
		Settings plan.Settings
		Start    bool
		Remark   string
	}
	// SweepMsg asks the Test screen to run a sweep.
	SweepMsg struct{ plan.Sweep }
	// ClusterMsg gives the Mesh and Accept screens the hosts of their next job: as they were typed, and one by one.
	ClusterMsg struct {
		Text  string
		Hosts []string
	}
	// RecordMsg asks the Test, Mesh or Accept screen to draw a record, in a terminal of a width. Rerun starts a mesh
	// or an acceptance again.
	RecordMsg struct {
		history.Record
		Width int
		Rerun bool
	}

	// callMsg brings a function back to Update, unless it has hosts and the console has left them.
	callMsg struct {
		hosts *Hosts
		call  func()
	}
	timerCallMsg callMsg
)

// Send queues a message for every screen. All have it before the next key is handled, which a
// tea.Cmd does not promise, so keys that were typed ahead reach the right screen.
func (w *Workspace) Send(msg tea.Msg) { w.messages = append(w.messages, msg) }

// Show opens a screen.
func (w *Workspace) Show(screen string) {
	w.Showing = screen
	w.Send(ShownMsg{})
}

// Do queues a command for bubbletea.
func (w *Workspace) Do(command tea.Cmd) { w.commands = append(w.commands, command) }

// Copy puts text on the clipboard, and shows a message.
func (w *Workspace) Copy(text, message string) {
	w.Do(w.Hosts.Backend.Copy(text))
	w.Say(message)
}

// Deliver empties the queue of messages. The workspace acts on each, and passes on those that concern the screens.
func (w *Workspace) Deliver(to func(tea.Msg)) {
	for len(w.messages) > 0 {
		msg := w.messages[0]
		w.messages = slices.Delete(w.messages, 0, 1)
		if msg = w.update(msg); msg != nil {
			to(msg)
		}
	}
}

func (w *Workspace) update(msg tea.Msg) tea.Msg {
	switch msg := msg.(type) {
	case callMsg:
		if msg.hosts == nil || msg.hosts == w.Hosts {
			msg.call()
		}
	case timerCallMsg:
		w.update(callMsg(msg))
		return TimerMsg{}
	case ShownMsg:
		w.Hosts.resume()
	case HostMsg:
		if !w.Hosts.learn(msg) {
			return nil
		}
		w.Settings.resolve()
	case ActivityMsg:
		w.Hosts.count(msg)
	case RunMsg:
		return w.Runner.update(msg)
	}
	return msg
}

// Commands returns those that have been queued since the last call.
func (w *Workspace) Commands() tea.Cmd {
	commands := w.commands
	w.commands = nil
	return tea.Batch(commands...)
}
