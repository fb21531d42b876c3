package workspace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/plan"
)

const (
	// MostAxes is how many options the console sweeps: a curve shows one, and a heat map two.
	MostAxes = 2
	// TCP is the transport that hosts without RDMA fall back to.
	TCP = "tcp"
)

// Settings are the options of the next test. Screens other than the Test screen only read them.
type Settings struct {
	// Spec passes Validate once the options that do not apply are set aside. Those keep their values for later.
	Spec model.Spec
	// Axes are the options that have several values, which make a sweep.
	Axes []plan.Axis
	// Setup is what Spec would use on these hosts, unless Problem says why it cannot run there.
	Setup   model.Setup
	Problem error
	// LastUsed is Setup's spec from before any Problem.
	LastUsed model.Spec

	hosts *Hosts
	// given holds the command line's options until the hosts are known and the opening test is chosen.
	given *model.Spec
	// fallback says why that test was put on tcp.
	fallback string
}

func newSettings(hosts *Hosts, config Config) *Settings {
	s := &Settings{hosts: hosts, Spec: plan.WithTest(config.Sweep.Base), Axes: config.Sweep.Axes}
	// What this host lacks says nothing of a mesh's hosts.
	if config.MeshHosts == "" {
		s.given = &config.Sweep.Base
	}
	return s
}

// resolve follows news of the hosts.
func (s *Settings) resolve() {
	next := s.Spec
	if s.given != nil && s.hosts.Ready() {
		if next.Test == plan.WithTest(*s.given).Test {
			next.Test = s.given.Test
		}
		local, peer := s.hosts.Both()
		next, s.fallback = plan.Opening(next, local, peer)
		s.given = nil
	}
	s.Set(next)
}

// Set replaces Spec, and resolves it if the hosts are known.
func (s *Settings) Set(next model.Spec) {
	s.Spec = next
	s.Setup, s.Problem = model.Setup{}, nil
	if !s.hosts.Ready() {
		return
	}
	if setup, err := s.hosts.Resolve(next); err != nil {
		s.Problem = err
	} else {
		s.Setup, s.LastUsed = setup, setup.Spec
	}
}

// Load takes whole settings, such as a preset's. After an error nothing has changed.
func (s *Settings) Load(settings plan.Settings) error {
	sweep, err := parse(settings)
	if err == nil {
		s.Axes = sweep.Axes
		s.Set(plan.WithTest(sweep.Base))
	}
	return err
}

// parse refuses settings that the console cannot hold.
func parse(settings plan.Settings) (plan.Sweep, error) {
	sweep, err := settings.Sweep()
	if err == nil && len(sweep.Axes) > MostAxes {
		err = fmt.Errorf("the console sweeps at most %d options", MostAxes)
	}
	return sweep, cmp.Or(err, spec.Validate(spec.Applicable(plan.WithTest(sweep.Base))))
}

// Applicable is Spec without the options that do not apply, as a run takes it.
func (s *Settings) Applicable() model.Spec { return spec.Applicable(s.Spec) }

// Resolved is Spec with the automatic values filled in, if these hosts can run it.
func (s *Settings) Resolved() model.Spec { return cmp.Or(s.Setup.Spec, s.Spec) }

// Sweep is the settings with their axes.
func (s *Settings) Sweep() plan.Sweep { return plan.Sweep{Base: s.Applicable(), Axes: s.Axes} }

// Fallback says why the test is on tcp, if that was the console's choice.
func (s *Settings) Fallback() string {
	if s.Spec.Transport != TCP {
		return ""
	}
	return s.fallback
}

// Chosen leaves out the test and the transport that the console chose, since other hosts or a later day may have RDMA.
func (s *Settings) Chosen() plan.Settings {
	settings := s.Sweep().Settings()
	if s.fallback != "" && settings["transport"] == TCP {
		delete(settings, "transport")
		if settings["test"] == "send_bw" {
			delete(settings, "test")
		}
	}
	if s.given != nil && s.given.Test == "" {
		delete(settings, "test")
	}
	return settings
}

// Portable leaves out the options that belong to one pair of hosts.
func Portable(settings plan.Settings) plan.Settings {
	kept := settings.With(nil)
	for _, name := range spec.OptionNames(spec.HostBound) {
		if name != "cards" || kept[name] != spec.AllCards {
			delete(kept, name)
		}
	}
	return kept
}

// WithCards puts a test on a list of cards, in place of whatever ports it named. An empty list leaves the choice to bandscope.
func WithCards(s model.Spec, cards string) model.Spec {
	s.Cards, s.PeerCards = "", ""
	spec.SetRails(&s, spec.Rail{})
	s.Cards = cards
	return s
}

// SameSpec reports whether every option has the same value in both.
func SameSpec(a, b model.Spec) bool {
	// Wording every option is slow, and each frame asks of settings that have not changed.
	if a == b {
		return true
	}
	return !slices.ContainsFunc(spec.Options(), func(option spec.Option) bool { return option.Get(a) != option.Get(b) })
}

// OnLibfabric reports whether a transport is one of libfabric's providers.
func OnLibfabric(transport string) bool { return strings.HasPrefix(transport, "ofi:") }

// A Target is what a test runs on at one end: a port, or sockets.
type Target struct {
	Side    Side
	Device  string
	Port    int
	Sockets bool
	// Provider makes Sockets stand for one of libfabric's providers, which needs no port either.
	Provider string
	// GID is a slot of the port's GID table, if one was picked.
	GID *int
}

// TargetOf is the port that s names at one end.
func TargetOf(s model.Spec, side Side) Target {
	if side == Peer {
		return Target{Side: side, Device: s.PeerDevice, Port: s.PeerPort}
	}
	return Target{Side: side, Device: s.Device, Port: s.Port}
}

// Apply returns s on the target. A GID slot means nothing on another port, so it does not follow.
func (t Target) Apply(s model.Spec) model.Spec {
	switch {
	case t.Provider != "":
		return plan.OnTransport(s, "ofi:"+t.Provider)
	case t.Sockets && !spec.OnVerbs(&s) && !OnLibfabric(s.Transport):
		return plan.OnTransport(s, s.Transport)
	case t.Sockets:
		return plan.OnTransport(s, TCP)
	case !spec.OnVerbs(&s):
		s.Transport = ""
	}
	s.Cards, s.PeerCards = "", ""
	if t.Side == Peer {
		t.setPort(&s.PeerDevice, &s.PeerPort, &s.PeerGIDIndex)
	} else {
		t.setPort(&s.Device, &s.Port, &s.GIDIndex)
	}
	return s
}

func (t Target) setPort(device *string, port *int, gid **int) {
	if t.GID != nil || cmp.Or(*device, t.Device) != t.Device || cmp.Or(*port, t.Port) != t.Port {
		*gid = t.GID
	}
	*device, *port = t.Device, t.Port
}
