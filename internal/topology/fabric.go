package topology

import (
	"context"
	"time"
)

// A Fabric reads a live subnet through one port, on this host or at an agent. It only ever reads.
// Its methods may be called from any goroutine, and take turns.
type Fabric interface {
	// Discover returns an indexed subnet. progress, if not nil, is given the number of nodes so far.
	Discover(ctx context.Context, progress func(nodes int)) (*Subnet, error)
	// Along is Discover for only the nodes on the routes from the port to a LID and back, with the entries
	// that make those routes. With a LID of 0 it has only the port and its far end.
	Along(ctx context.Context, lid int) (*Subnet, Tables, error)
	// Tables reads the entries for some LIDs from some switches, or with none from all that the subnet has.
	// A switch that does not answer is left out.
	Tables(ctx context.Context, s *Subnet, switches []GUID, lids []int) (Tables, error)
	// Counters reads some ports. One that does not answer is left out, and is not asked again for a while.
	Counters(ctx context.Context, s *Subnet, ports []End) (map[End]Counters, error)
	Close()
}

// Counters are one reading of a port. They only grow, unless somebody resets them.
type Counters struct {
	At time.Time `json:"at"`
	// The bytes are nil where the port has only counters of 32 bits, which fill in under a second.
	SentBytes     *uint64 `json:"sent_bytes,omitzero"`
	ReceivedBytes *uint64 `json:"received_bytes,omitzero"`
	// Waits counts the ticks in which the port had data and could not send it. It is nil where that is not counted.
	Waits *uint64 `json:"waits,omitzero"`
	// Errors has those that are not zero, by the names that sysfs gives them.
	Errors map[string]uint64 `json:"errors,omitzero"`
	// Saturated names those that are stuck at their maximum.
	Saturated []string `json:"saturated,omitzero"`
}

// Traffic is what a port did between two readings. A rate that they do not tell is nil.
type Traffic struct {
	SentBits     *float64 `json:"sent_bits_per_second,omitzero"`
	ReceivedBits *float64 `json:"received_bits_per_second,omitzero"`
	Waits        *float64 `json:"waits_per_second,omitzero"`
	// Errors has the growth of those that grew.
	Errors map[string]uint64 `json:"errors,omitzero"`
}

// Since takes a counter that has fallen for somebody's reset, which tells nothing.
func (c Counters) Since(before Counters) (t Traffic) {
	seconds := c.At.Sub(before.At).Seconds()
	rate := func(from, to *uint64, factor float64) *float64 {
		if from == nil || to == nil || *to < *from || seconds <= 0 {
			return nil
		}
		return new(float64(*to-*from) * factor / seconds)
	}
	t.SentBits, t.ReceivedBits = rate(before.SentBytes, c.SentBytes, 8), rate(before.ReceivedBytes, c.ReceivedBytes, 8)
	t.Waits = rate(before.Waits, c.Waits, 1)
	for name, count := range c.Errors {
		if count > before.Errors[name] {
			if t.Errors == nil {
				t.Errors = map[string]uint64{}
			}
			t.Errors[name] = count - before.Errors[name]
		}
	}
	return t
}

// Growth is what each port did that is in both of two readings.
func Growth(first, second map[End]Counters) map[End]Traffic {
	growth := map[End]Traffic{}
	for end, after := range second {
		if before, wasRead := first[end]; wasRead {
			growth[end] = after.Since(before)
		}
	}
	return growth
}

// TraceLive is Subnet.Trace with the entries that it needs read one by one.
func TraceLive(ctx context.Context, fabric Fabric, s *Subnet, from, to End) (Route, error) {
	return s.Trace(from, to, func(at *Node, lid int) (int, error) {
		tables, err := fabric.Tables(ctx, s, []GUID{at.GUID}, []int{lid})
		if err != nil {
			return 0, err
		}
		return tables.Exit(at, lid)
	})
}
