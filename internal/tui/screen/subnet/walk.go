package subnet

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/ibdev"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/topology"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

const progressInterval = 200 * time.Millisecond

// A walk is one discovery. Its goroutine writes only nodes.
type walk struct {
	cancel context.CancelFunc
	nodes  atomic.Int64
}

// A door is a port through which the subnet may be read.
type door struct {
	workspace.Target
	host string
}

// doors are this host's and then the peer's. Each has the test's port, if that is on InfiniBand.
func (s *screen) doors() (doors []door) {
	for _, side := range s.w.Hosts.Sides() {
		host, target := s.w.Hosts.States[side], workspace.TargetOf(s.w.Settings.Spec, side)
		if !hasInfiniBand(host.Host, target.Device) {
			target = workspace.Target{Side: side}
		}
		if host.Stock == "" {
			doors = append(doors, door{target, s.w.Hosts.Name(side)})
		}
	}
	return doors
}

func hasInfiniBand(host model.Host, name string) bool {
	isInfiniBand := func(port ibdev.Port) bool { return port.LinkLayer == ibdev.InfiniBand }
	return slices.ContainsFunc(host.Devices, func(device model.Device) bool {
		return device.Name == name && slices.ContainsFunc(device.Ports, isInfiniBand)
	})
}

func (s *screen) startWalk() {
	ctx, cancel := context.WithCancel(context.Background())
	this, doors, backend, closeLast := &walk{cancel: cancel}, s.doors(), s.w.Hosts.Backend, s.release()
	s.walk, s.refusals = this, nil
	records, label, hosts := s.w.Keeper.Store, s.w.Keeper.Label, [...]string{s.w.Hosts.From, s.w.Hosts.Peer}
	s.drawProgress(this)
	s.w.GoAnywhere(func() func() {
		closeLast()
		var refusals []string
		for _, through := range doors {
			found, opened, err := this.try(ctx, backend, through)
			if err == nil {
				if records != nil && ctx.Err() == nil {
					record := history.NewDiscovery(found.Subnet, found.faults.all, hosts[through.Side])
					record.Label = label
					found.trouble = cmp.Or(record.Save(*records), found.trouble)
				}
				return func() { s.arrive(this, found, opened) }
			}
			if refusals = append(refusals, through.host+": "+err.Error()); ctx.Err() != nil {
				break
			}
		}
		cancel()
		return func() {
			if s.walk == this {
				s.walk, s.refusals = nil, refusals
			}
		}
	})
}

func (k *walk) try(ctx context.Context, backend workspace.Backend, through door) (*tree, *live, error) {
	fabric, err := backend.Subnet(ctx, through.Side, through.Device, through.Port)
	if err != nil {
		return nil, nil, err
	}
	subnet, err := fabric.Discover(ctx, func(nodes int) { k.nodes.Store(int64(nodes)) })
	if err != nil {
		fabric.Close()
		return nil, nil, err
	}
	return namedTree(subnet, "seen from "+through.host), newLive(ctx, k.cancel, fabric, through.Side), nil
}

// namedTree applies the system's node-name map.
func namedTree(subnet *topology.Subnet, origin string) *tree {
	err := history.ApplyNames(subnet, "")
	t := newTree(subnet, origin)
	t.trouble = err
	return t
}

func (s *screen) arrive(from *walk, found *tree, opened *live) {
	if s.walk != from {
		s.w.Do(func() tea.Msg { opened.close(); return nil })
		return
	}
	s.walk, s.live, s.w.Subnet = nil, opened, found.Subnet
	s.show(found)
	s.resume()
}

// drawProgress causes a frame now and then, for as long as a walk lasts.
func (s *screen) drawProgress(of *walk) {
	if s.walk == of {
		s.w.AfterAnywhere(progressInterval, func() { s.drawProgress(of) })
	}
}

func (s *screen) stop() {
	if s.walk != nil {
		s.walk.cancel()
		s.walk = nil
	}
}

// release gives up the way into the subnet. The function that it returns closes that, and may block.
func (s *screen) release() func() {
	last := s.live
	if s.live = nil; last == nil {
		return func() {}
	}
	return last.close
}

func (s *screen) disconnect() {
	closeLast := s.release()
	s.w.Do(func() tea.Msg { closeLast(); return nil })
}

func (s *screen) lookForRecord() {
	if s.looked {
		return
	}
	s.looked = true
	records := s.w.Hosts.Backend.Store
	s.w.GoAnywhere(func() func() {
		last, err := history.FindDiscovery(records, "last", func(error) {})
		if err != nil {
			return func() {} // There is none, or `bandscope history` tells of its damage.
		}
		recorded := newTree(last.Subnet, "recorded")
		return func() { s.recorded = recorded }
	})
}

func (s *screen) askForDump() {
	s.w.Ask(&ui.Prompt{Question: "Open the output of ibnetdiscover or iblinkinfo in the file:", Accept: s.openDump})
}

func (s *screen) openDump(typed string) error {
	path := workspace.ExpandHome(strings.TrimSpace(typed))
	if path == "" {
		return errors.New("name a file")
	}
	s.w.GoAnywhere(func() func() {
		subnet, err := history.ReadDump(path)
		if err != nil {
			return func() { s.w.Failed(err) }
		}
		opened := namedTree(subnet, "from "+filepath.Base(path))
		return func() {
			s.stop()
			s.disconnect()
			s.show(opened)
		}
	})
	return nil
}
