package subnet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/topology"
)

// A mockWire answers with what respond returns, or with nil stays silent.
type mockWire struct {
	respond func(mad []byte) []byte
	answers [][]byte
	// sent counts requests. deepest is the most answers that ever waited, and deepestAtNode those of one node.
	sent, deepest, deepestAtNode int
}

func (w *mockWire) send(mad []byte, _ int, _ patience) error {
	if method := mad[methodAt]; method != get && method != getTable {
		panic(fmt.Sprint("a request with the method ", method))
	}
	w.sent++
	mad = slices.Clone(mad)
	mad[methodAt] |= responseBit
	if answer := w.respond(mad); answer != nil {
		w.answers = append(w.answers, answer)
		w.deepest = max(w.deepest, len(w.answers))
		isFromNode := func(other []byte) bool { return bytes.Equal(other[pathAt:], answer[pathAt:]) }
		w.deepestAtNode = max(w.deepestAtNode, len(lists.Filter(w.answers, isFromNode)))
	}
	return nil
}

func (w *mockWire) receive(timeout time.Duration) ([]byte, error) {
	if len(w.answers) == 0 {
		time.Sleep(timeout)
		return nil, nil
	}
	return shift(&w.answers), nil
}

func (w *mockWire) exchange() *exchange { return newExchange(w, origin{"mlx5_0", 1, 1, 1}) }

func attributeOf(mad []byte) uint16 { return bigEndian.Uint16(mad[attributeAt:]) }

// endless answers as a tree of switches that has no end, and is silent beyond a depth.
func endless(ports byte, depth int) *mockWire {
	var guids uint64
	return &mockWire{respond: func(mad []byte) []byte {
		data := mad[dataAt:]
		switch {
		case mad[classAt] != directedClass || int(mad[hopsAt]) > depth:
			return nil
		case attributeOf(mad) == nodeInfo:
			guids++
			data[2], data[3], data[36] = 2, ports, 1
			bigEndian.PutUint64(data[12:], guids)
		case attributeOf(mad) == portInfo:
			data[32], data[33] = 4, physicalLinkUp<<4
		}
		return mad
	}}
}

func TestAWalkEndsAtItsLimits(t *testing.T) {
	for note, w := range map[string]*mockWire{"directed route": endless(2, 99), "512 unanswered": endless(254, 1)} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			answer, err := survey(t.Context(), w.exchange(), Question{Subject: wholeSubnet}, nil)
			if err != nil {
				t.Fatal(err)
			}
			s := answer.Subnet
			if len(s.Silent) == 0 || !strings.Contains(strings.Join(s.Notes, ""), note) || time.Since(began) > 90*time.Second {
				t.Errorf("%d silent after %s, with the notes %q", len(s.Silent), time.Since(began), s.Notes)
			}
		})
	}
}

func TestAWalkHasFewRequestsOutstanding(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := endless(8, 2)
		if _, err := survey(t.Context(), w.exchange(), Question{Subject: wholeSubnet}, nil); err != nil {
			t.Fatal(err)
		}
		if w.deepest != 4 || w.deepestAtNode != 2 {
			t.Errorf("%d were outstanding, and %d at one node; want 4 and 2", w.deepest, w.deepestAtNode)
		}
	})
}

func TestAWalkStopsAtTheMostPorts(t *testing.T) {
	x := endless(254, 99).exchange()
	e := newExplorer(x, direct{x})
	e.portCount = mostPorts - 3*254
	if err := e.explore(t.Context(), Question{Subject: wholeSubnet}, nil); err != nil {
		t.Fatal(err)
	}
	s := e.answer(fromWalk).Subnet
	if len(s.Nodes) != 3 || len(s.Silent) == 0 || !strings.Contains(s.Notes[0], "limit") {
		t.Errorf("%d nodes, with the notes %q", len(s.Nodes), s.Notes)
	}
}

func TestAWalkIsCancelled(t *testing.T) {
	w := endless(8, 99)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := survey(ctx, w.exchange(), Question{Subject: wholeSubnet}, func(nodes int) {
		if nodes == 5 {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) || w.sent > 50 || len(w.answers) > 0 {
		t.Errorf("%v after %d requests, with %d answers unread", err, w.sent, len(w.answers))
	}
}

func TestAWholeTableSavesRequestsAndKeepsNoKey(t *testing.T) {
	const stride, count = 72, 40
	w := &mockWire{respond: func(mad []byte) []byte {
		mad[recordWordsAt+1], mad = stride/8, mad[:recordAt]
		for number := range byte(count) {
			record := slices.Repeat([]byte{0xaa}, stride)
			copy(record, []byte{0, 7, number})
			mad = append(mad, record...)
		}
		return mad
	}}
	a, right := newAdministrator(w.exchange()), 0
	a.fetchTable(portRecord, 0)
	_ = a.finish(t.Context())
	for number := range count + 1 {
		a.get(&address{lid: 7}, portInfo, number, func(data []byte, err error) {
			if err == nil && bigEndian.Uint64(data) == 0 && data[63] == 0xaa {
				right++
			}
		})
	}
	// The one that the table lacks is asked for, and the answer is another's.
	if err := a.finish(t.Context()); err != nil || right != count || w.sent != 2 {
		t.Errorf("%d right in %d requests: %v", right, w.sent, err)
	}
}

func TestRates(t *testing.T) {
	all := abilities{extendedSpeeds: true, xdr: true}
	for _, c := range []struct {
		bytes map[int]byte
		can   abilities
		want  string
	}{
		{map[int]byte{31: 16, 62: 0x4f, 63: 0xf}, all, "2xHDR of 4xNDR"},
		{map[int]byte{62: 0x8f, 63: 0x7}, all, "4xNDR of 4xHDR"},
		{map[int]byte{62: 0x8f, 56: 0x29}, all, "4xXDR of 4xXDR"},
		{map[int]byte{62: 0x8f, 63: 31, 56: 0x29}, abilities{extendedSpeeds: true}, "4xNDR of 4xNDR"},
		{map[int]byte{62: 0x4f, 63: 0xf}, abilities{}, "4xQDR of 4xQDR"},
		{map[int]byte{62: 0x0f, 63: 30, 29: 1, 31: 1}, all, "1xQDR of 1xQDR"},
	} {
		data := []byte{29: 0x13, 30: 0x13, 31: 2, 32: 0x74, 33: 0x50, 35: 0x47, 63: 0}
		for at, value := range c.bytes {
			data[at] = value
		}
		var port topology.Port
		if decodeLink(&port, data, c.can); fmt.Sprint(port.Rate, " of ", port.Best) != c.want {
			t.Errorf("got %v of %v, want %s", port.Rate, port.Best, c.want)
		}
	}
}

func TestAdaptiveRouting(t *testing.T) {
	for enabled, want := range map[byte]bool{0x80: true, 0x01: false} {
		x := (&mockWire{respond: func(mad []byte) []byte { mad[dataAt] = enabled; return mad }}).exchange()
		e := newExplorer(x, direct{x})
		quantum := &topology.Node{Kind: topology.Switch, VendorID: nvidia, DeviceID: 0xd2f0}
		e.askAdaptive(&place{Node: quantum, at: &address{}})
		if err := e.finish(t.Context()); err != nil || e.adaptive != want {
			t.Errorf("with %#x: %v, %v", enabled, e.adaptive, err)
		}
	}
}

func TestPollingIsGentle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		isSilent := false
		w := &mockWire{respond: func(mad []byte) []byte {
			if isSilent {
				return nil
			}
			data := mad[dataAt:]
			if attributeOf(mad) == classInfo {
				data[2], data[7] = 0x12, 2<<5
			} else {
				bigEndian.PutUint64(data[72:], 1<<40)
				bigEndian.PutUint64(data[168:], math.MaxUint64)
			}
			return mad
		}}
		p := poller{}
		pollFor := func(length time.Duration) (last []Reading, sent int) {
			w.sent = 0
			for end := time.Now().Add(length); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
				last, _ = p.read(t.Context(), w.exchange(), []Target{{End: topology.End{Node: 1, Port: 1}, LID: 1}})
			}
			return last, w.sent
		}
		last, sent := pollFor(9500 * time.Millisecond)
		if sent != 11 || last[0].Errors["symbol_error"] != 1<<40 || last[0].Waits != nil ||
			last[0].Saturated[0] != waitCounter {
			t.Errorf("%+v after %d requests", last, sent)
		}
		isSilent = true
		if last, sent := pollFor(time.Minute); len(last) > 0 || sent > 5 {
			t.Errorf("from a silent node, %+v after %d requests", last, sent)
		}
		isSilent = false
		if last, _ := pollFor(time.Minute); len(last) != 1 {
			t.Error("it was never asked again")
		}
	})
}

func TestChoosingAPort(t *testing.T) {
	ports := []localPort{{origin{device: "mlx5_0", port: 1}, false}, {origin{device: "mlx5_1", port: 1}, true}}
	for device, want := range map[string]string{
		"": "mlx5_1", "mlx5_0": "has no link", "rxe0": "no InfiniBand port 1 on",
	} {
		if got, err := choosePort(ports, device, 0); !strings.Contains(fmt.Sprint(got, err), want) {
			t.Errorf("%q gives %v, %v", device, got, err)
		}
	}
	if _, err := choosePort(nil, "", 0); !strings.Contains(fmt.Sprint(err), "has no InfiniBand port,") {
		t.Errorf("with none: %v", err)
	}
}

// FuzzReplies answers each request with the next of the bytes. The first of them chooses the answer's fate.
func FuzzReplies(f *testing.F) {
	node := func(kind, guid, entry byte) []byte { return []byte{3: kind, 4: 3, 20: guid, 37: entry, 64: 0} }
	port := []byte{18: 1, 33: 4, 34: 0x50, 64: 0}
	f.Add(slices.Concat(node(1, 1, 1), port, port, node(2, 2, 1), port, port, port, port, port,
		node(2, 2, 3), node(1, 1, 1)))
	f.Add(slices.Concat([]byte{1, 64: 0}, node(2, 2, 1), port, port))
	f.Fuzz(func(t *testing.T, replies []byte) {
		for _, subject := range []string{wholeSubnet, oneRoute, someBlocks, someCounts} {
			q := Question{Subject: subject, LID: 2, Targets: []Target{{LID: 1}}, Blocks: []int{0, 1, 2, 3}}
			q.Indirect = len(replies)%2 == 0
			synctest.Test(t, func(t *testing.T) {
				clear(pollers)
				answer, _ := q.answer(t.Context(), scripted(replies).exchange(), nil)
				if answer.Subnet != nil {
					checkGraph(t, answer.Subnet)
				}
			})
		}
	})
}

func scripted(replies []byte) *mockWire {
	return &mockWire{respond: func(mad []byte) []byte {
		next := make([]byte, 1+attributeBytes)
		if replies = replies[copy(next, replies):]; len(replies) == 0 || next[0] == 1 {
			mad[methodAt] &^= responseBit
		}
		copy(mad[dataAt:], next[1:])
		if mad[classAt] == administrationClass {
			mad[recordWordsAt+1] = next[0]
			copy(mad[recordAt+3:], next[1:])
		}
		if next[0] >= 0x80 {
			return mad[:2*int(next[0]-0x80)]
		}
		return mad
	}}
}

func checkGraph(t *testing.T, s *topology.Subnet) {
	t.Helper()
	s.Index()
	for _, node := range s.Nodes {
		for _, port := range node.Ports {
			far := s.Port(port.Peer)
			near := topology.End{Node: node.GUID, Port: port.Number}
			if port.Peer != (topology.End{}) && (far == nil || far.Peer != near) {
				t.Errorf("the cable at %s:%d has one end", node.GUID, port.Number)
			}
		}
	}
}
