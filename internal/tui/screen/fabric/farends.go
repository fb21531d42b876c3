package fabric

import (
	"net/netip"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/ibdev"
	"github.com/bandscope/bandscope/internal/farend"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

// farEnds is what is known of one host's.
type farEnds struct {
	farend.Ends
	// news brings the outcome of the last asking. asked holds until a person has the host read again.
	news  <-chan farend.Ends
	asked bool
}

// follow forgets what a reading of the host has put in doubt.
func (f *farEnds) follow(msg workspace.HostMsg) {
	f.asked = f.asked && msg.Routine
	if msg.Err == nil {
		f.Ends = f.Linked(msg.Host)
	}
}

// host is a side's, with its far ends.
func (s *screen) host(side workspace.Side) model.Host {
	return s.farEnds[side].Into(s.hosts.States[side].Host)
}

// askFarEnds waits until the screen is on show, so that a console which opens on a run or a mesh asks for none.
func (s *screen) askFarEnds() {
	for _, side := range s.hosts.Sides() {
		known, state := &s.farEnds[side], s.hosts.States[side]
		if state.Known && !known.asked && s.w.Showing == workspace.Fabric {
			known.asked, known.news = true, s.hosts.Backend.FarEnds(side, state.Host)
			s.awaitFarEnds(side)
		}
	}
}

func (s *screen) awaitFarEnds(side workspace.Side) {
	known := &s.farEnds[side]
	news := known.news
	if news == nil {
		return
	}
	s.w.Go(func() func() {
		ends, more := <-news
		return func() {
			if more && news == known.news {
				known.Ends = known.Updated(ends).Linked(s.hosts.States[side].Host)
				s.examine()
				s.relist(false)
				s.awaitFarEnds(side)
			}
		}
	})
}

// longestFarEnd is what 80 columns have left beside the marks, the cards and their GPUs.
const longestFarEnd = 22

// farEnd names the first, and counts the others of a bond.
func (r row) farEnd() string {
	const longestPort = 11
	named := lists.Filter(r.port.FarEnds, func(end ibdev.FarEnd) bool { return end.Name != "" })
	if len(named) == 0 {
		return ""
	}
	name, port := text.Printable(named[0].Name), text.Printable(named[0].Port)
	if _, err := netip.ParseAddr(name); err != nil && r.port.LinkLayer == ibdev.Ethernet {
		name, _, _ = strings.Cut(name, ".")
	}
	port = ui.KeepEnd(strings.Replace(port, "Ethernet", "Eth", 1), longestPort)
	rest := report.Known(":%s", port) + report.Known(" +%d", len(named)-1)
	return ui.KeepEnd(name, longestFarEnd-ui.Width(rest)) + rest
}
