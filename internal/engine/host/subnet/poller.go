package subnet

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/bandscope/bandscope/internal/engine/wait"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/topology"
)

const (
	// A port is read once in pollInterval. A caller that is early by up to pollSlack waits, so that one with a
	// clock of that period gets a new reading each time. One that is earlier gets the last reading again.
	pollInterval, pollSlack = time.Second, 250 * time.Millisecond
	// A node that does not answer is left alone for twice as long each time.
	firstPause, longestPause = 2 * time.Second, time.Minute
	// What is known of a node that nobody asks about is dropped.
	forgetAfter = 5 * time.Minute
)

// A Reading is one port's.
type Reading struct {
	topology.End
	topology.Counters
}

// A poller remembers what was read through one port, whichever Fabric or client asked.
type poller map[polledKey]*polledNode

type polledKey struct {
	guid topology.GUID
	lid  int
}

type polledNode struct {
	offers         *offers
	ports          map[int]*polledPort
	pause          time.Duration
	wanted, resume time.Time
}

type polledPort struct {
	asked time.Time
	// counters are nil if the last request failed.
	counters *topology.Counters
}

// pollers is used only while a session is open, and so by one goroutine at a time.
var pollers = map[origin]poller{}

func pollerAt(from origin) poller {
	key := origin{device: from.device, port: from.port}
	if pollers[key] == nil {
		pollers[key] = poller{}
	}
	return pollers[key]
}

func keyOf(target Target) polledKey { return polledKey{target.Node, target.LID} }

func (p poller) node(target Target) *polledNode {
	if p[keyOf(target)] == nil {
		p[keyOf(target)] = &polledNode{ports: map[int]*polledPort{}}
	}
	return p[keyOf(target)]
}

func (p poller) port(target Target) *polledPort {
	node := p.node(target)
	if node.ports[target.Port] == nil {
		node.ports[target.Port] = &polledPort{}
	}
	return node.ports[target.Port]
}

func (p poller) read(ctx context.Context, x *exchange, targets []Target) (readings []Reading, err error) {
	maps.DeleteFunc(p, func(_ polledKey, node *polledNode) bool { return time.Since(node.wanted) > forgetAfter })
	if wait.AtMost(p.shortWait(targets), ctx.Done()) {
		return nil, ctx.Err()
	}
	now := time.Now()
	for _, ofOneNode := range lists.GroupBy(targets, keyOf) {
		p.node(ofOneNode[0]).poll(x, ofOneNode[0].LID, p.claim(ofOneNode, now))
	}
	if err := x.finish(ctx); err != nil {
		return nil, err
	}
	for _, target := range targets {
		if counters := p.port(target).counters; counters != nil {
			readings = append(readings, Reading{target.End, *counters})
		}
	}
	return readings, nil
}

// shortWait is the time until all the ports that are nearly due are so.
func (p poller) shortWait(targets []Target) (longest time.Duration) {
	for _, target := range targets {
		if left := pollInterval - time.Since(p.port(target).asked); left <= pollSlack {
			longest = max(longest, left)
		}
	}
	return longest
}

// claim returns the numbers of the ports that are due, and counts them as asked.
func (p poller) claim(targets []Target, now time.Time) (due []int) {
	for _, target := range targets {
		node, port := p.node(target), p.port(target)
		node.wanted = now
		if now.Sub(port.asked) < pollInterval {
			continue
		}
		if port.counters = nil; !now.Before(node.resume) {
			port.asked, due = now, append(due, target.Port)
		}
	}
	return due
}

func (n *polledNode) poll(x *exchange, lid int, ports []int) {
	if len(ports) == 0 {
		return
	}
	at := &address{lid: lid}
	ask := func(attribute uint16, port int, use func(data []byte)) {
		r := request{to: at, class: performanceClass, attribute: attribute, data: []byte{0, byte(port)}}
		x.ask(r, func(data []byte, err error) {
			if err == nil {
				use(data)
			} else if errors.Is(err, errSilent) || attribute == classInfo {
				n.backOff()
			}
		})
	}
	readAll := func() {
		for _, port := range ports {
			n.readPort(port, ask)
		}
	}
	if n.offers != nil {
		readAll()
		return
	}
	ask(classInfo, 0, func(data []byte) {
		n.offers = new(decodeOffers(data))
		readAll()
	})
}

// readPort keeps a reading only once it is whole, and dates it by its count of bytes.
func (n *polledNode) readPort(port int, ask func(attribute uint16, port int, use func(data []byte))) {
	counters := &topology.Counters{}
	keep := func() {
		counters.At, n.ports[port].counters = time.Now(), counters
		if counters.At.After(n.resume) {
			n.pause = 0
		}
	}
	readWide := func() {
		ask(wideCounters, port, func(data []byte) {
			n.offers.decodeWide(counters, data)
			keep()
		})
	}
	if n.offers.wideErrors {
		readWide()
		return
	}
	ask(narrowCounters, port, func(data []byte) {
		if n.offers.decodeNarrow(counters, data); n.offers.wideData {
			readWide()
		} else {
			keep()
		}
	})
}

// backOff counts the failures of one round as one.
func (n *polledNode) backOff() {
	if now := time.Now(); !now.Before(n.resume) {
		n.pause = min(max(2*n.pause, firstPause), longestPause)
		n.resume = now.Add(n.pause)
	}
}
