package workspace

import (
	"cmp"
	"reflect"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/tui/ui"
)

// A Side is one of the two hosts of a test.
type Side int

// The two sides.
const (
	Local Side = iota
	Peer
)

const (
	// RereadInterval is how soon the Fabric screen shows a link flap or a new address.
	RereadInterval  = 2 * time.Second
	counterInterval = time.Second
)

// HostMsg is the outcome of reading one host. Routine means that nobody asked for it.
type HostMsg struct {
	Side    Side
	Host    model.Host
	Err     error
	Routine bool
}

// ActivityMsg is one reading of a host's counters.
type ActivityMsg struct {
	Side  Side
	Ports []endpoint.Activity
	Err   error
}

// HostState is what is known of one host.
type HostState struct {
	model.Host
	Known, Looking bool
	Err            error
}

// Hosts is the pair of hosts that the console is at.
type Hosts struct {
	// Backend never changes, so work on another goroutine may read it.
	Backend Backend
	// From and Peer are as they were typed. From is empty for this machine, and Peer when both ends are on one host.
	From, Peer string
	States     [2]HostState
	// Activity and Traffic are empty while no screen shows them.
	Activity [2]ActivityMsg
	Traffic  map[Target]Traffic

	w *Workspace
	// answered marks the hosts that have ever done so, and rereading those with a routine reading under way.
	answered, rereading [2]bool
	// paused are the routine readings that wait for a screen which shows them. Each timer would cost a frame.
	paused []func()
}

// openHosts begins to read the keeper's hosts, with the settings in Config.
func (w *Workspace) openHosts() {
	h := &Hosts{w: w, Backend: w.connect(), From: w.Keeper.Pair.From, Peer: w.Keeper.Pair.Peer}
	h.Traffic = map[Target]Traffic{}
	w.Hosts, w.Settings = h, newSettings(h, w.Config)
	h.Discover()
	w.After(RereadInterval, h.reread)
	for _, side := range h.Sides() {
		h.pollCounters(side, counterInterval/4)
	}
}

// Sides lists the distinct hosts.
func (h *Hosts) Sides() []Side {
	if h.Peer == "" {
		return []Side{Local}
	}
	return []Side{Local, Peer}
}

// Discover reads each host in the background, unless it is already doing so.
func (h *Hosts) Discover() {
	for _, side := range h.Sides() {
		if state := &h.States[side]; !state.Looking {
			state.Looking, state.Err = true, nil
			h.read(HostMsg{Side: side})
		}
	}
}

// reread keeps the Fabric screen fresh. Opening every device would disturb a running job, and the
// agent of a host that has never answered would log a refusal each time.
func (h *Hosts) reread() {
	if !h.onShow() {
		h.paused = append(h.paused, h.reread)
		return
	}
	h.w.After(RereadInterval, h.reread)
	if h.w.Showing != Fabric || h.w.Job != "" {
		return
	}
	for _, side := range h.Sides() {
		if h.answered[side] && !h.rereading[side] && !h.States[side].Looking {
			h.rereading[side] = true
			h.read(HostMsg{Side: side, Routine: true})
		}
	}
}

func (h *Hosts) read(msg HostMsg) {
	h.w.Go(func() func() {
		msg.Host, msg.Err = h.Backend.Describe(msg.Side)
		return func() { h.w.Send(msg) }
	})
}

// learn reports whether the screens need to hear of the outcome.
func (h *Hosts) learn(msg HostMsg) bool {
	state := HostState{Host: msg.Host, Known: msg.Err == nil, Err: msg.Err}
	if msg.Routine {
		h.rereading[msg.Side] = false
		if h.States[msg.Side].Looking || reflect.DeepEqual(state, h.States[msg.Side]) {
			return false
		}
	}
	h.States[msg.Side] = state
	h.answered[msg.Side] = h.answered[msg.Side] || state.Known
	if h.Peer == "" {
		h.States[Peer] = h.States[Local]
	}
	return true
}

// pollCounters reads them only while a screen shows them, since that costs a real card some work.
func (h *Hosts) pollCounters(side Side, delay time.Duration) {
	h.w.After(delay, func() {
		if !h.onShow() {
			h.count(ActivityMsg{Side: side})
			h.paused = append(h.paused, func() { h.pollCounters(side, 0) })
			return
		}
		if state := h.States[side]; !state.Known || len(state.Devices) == 0 {
			h.count(ActivityMsg{Side: side})
			h.pollCounters(side, counterInterval)
			return
		}
		h.w.Go(func() func() {
			ports, err := h.Backend.Activity(side)
			return func() {
				h.w.Send(ActivityMsg{side, ports, err})
				h.pollCounters(side, counterInterval)
			}
		})
	})
}

func (h *Hosts) onShow() bool { return h.w.Showing == Fabric || h.w.Showing == Watch }

// resume follows a change of screen.
func (h *Hosts) resume() {
	paused := h.paused
	h.paused = nil
	for _, reading := range paused {
		reading()
	}
}

// Ready reports whether both hosts are known.
func (h *Hosts) Ready() bool { return h.States[Local].Known && h.States[Peer].Known }

// Looking reports whether Discover is still waiting for a host.
func (h *Hosts) Looking() bool { return h.States[Local].Looking || h.States[Peer].Looking }

// Err says why a host could not be read.
func (h *Hosts) Err() error { return cmp.Or(h.States[Local].Err, h.States[Peer].Err) }

// Both returns the facts of the two ends.
func (h *Hosts) Both() (local, peer model.Host) { return h.States[Local].Host, h.States[Peer].Host }

// Resolve says what a test would use on these hosts.
func (h *Hosts) Resolve(s model.Spec) (model.Setup, error) {
	return h.Backend.Resolve(spec.Applicable(s), h.States[Local].Host, h.States[Peer].Host)
}

// Name is the host's own, unless it has not answered, or two that were typed apart give the same. It is printable.
func (h *Hosts) Name(side Side) string {
	typed := h.From
	if side == Peer {
		typed = cmp.Or(h.Peer, h.From)
	}
	if h.From != "" && h.Peer != "" && h.States[Local].Name == h.States[Peer].Name {
		return text.Printable(typed)
	}
	return text.Printable(cmp.Or(h.States[side].Name, typed, "this host"))
}

// Route names the peer, and the local end too when that is not this machine.
func (h *Hosts) Route(width int) string {
	if h.From == "" {
		return ui.Shorten("→ "+h.Name(Peer), width)
	}
	const arrow = " → "
	room := width - ui.Width(arrow)
	from := ui.KeepEnd(h.Name(Local), max(room/2, room-ui.Width(h.Name(Peer))))
	return from + arrow + ui.KeepEnd(h.Name(Peer), room-ui.Width(from))
}
