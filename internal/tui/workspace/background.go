package workspace

import (
	"sync"
	"time"

	tea "github.com/charmbracelet/bubbletea"
)

// Go runs work on another goroutine, where it must not touch the workspace or a screen. The function
// that it returns may: that is called in Update, unless the console has moved to other hosts by then.
func (w *Workspace) Go(work func() (then func())) {
	hosts := w.Hosts
	w.Do(func() tea.Msg { return callMsg{hosts, work()} })
}

// GoAnywhere is Go for a screen that outlasts a move: the function is called at other hosts too.
func (w *Workspace) GoAnywhere(work func() (then func())) {
	w.Do(func() tea.Msg { return callMsg{call: work()} })
}

// GoNow is Go for work that is waited for on the way out. It has a goroutine of its own, since bubbletea
// drops a command that has not begun when it quits.
func (w *Workspace) GoNow(working *sync.WaitGroup, work func() (then func())) {
	ended := make(chan func(), 1)
	working.Go(func() { ended <- work() })
	w.Go(func() func() { return <-ended })
}

// Try does some work as Go does, and then tells of its error or goes on.
func (w *Workspace) Try(work func() error, then func()) {
	w.Go(func() func() {
		if err := work(); err != nil {
			return func() { w.Say(err.Error()) }
		}
		return then
	})
}

// After calls a function in Update after a delay, unless the console has moved to other hosts by then.
func (w *Workspace) After(delay time.Duration, call func()) {
	w.tick(delay, timerCallMsg{w.Hosts, call})
}

// AfterAnywhere is to After as GoAnywhere is to Go.
func (w *Workspace) AfterAnywhere(delay time.Duration, call func()) {
	w.tick(delay, timerCallMsg{call: call})
}

func (w *Workspace) tick(delay time.Duration, msg timerCallMsg) {
	w.Do(w.Hosts.Backend.Tick(delay, func(time.Time) tea.Msg { return msg }))
}
