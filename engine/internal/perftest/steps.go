package perftest

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
)

// Version is what this end announces. It is the last kind of release that sends no block of options.
const Version = "6.06"

// Port is where a server usually listens.
const Port = "18515"

const (
	ownPage, cacheLine = 4096, 64
	largestPage        = 1 << 18
)

// Greeting is what an end opens with.
type Greeting struct {
	MTU int
	// Bare leaves out all but the MTU.
	Bare bool
	// Verifies asks for the data to be checked, in a way that only bandscope has.
	Verifies bool
}

// verifiesMark follows the version's NUL, where perftest does not look.
const verifiesMark = "verifies"

// Greet checks the peer's version, and returns the page size and the MTU that both ends adopt.
func (c *Channel) Greet(ctx context.Context, own Greeting) (page, mtu int, err error) {
	page = ownPage
	if !own.Bare {
		if page, err = c.introduce(ctx, own.Verifies); err != nil {
			return 0, 0, err
		}
	}
	answer, err := c.exchange(ctx, fmt.Appendf(nil, "%d\x00", bits.Len(uint(own.MTU))-8))
	if err != nil {
		return 0, 0, err
	}
	if answer[0] < '1' || answer[0] > '5' {
		return 0, 0, nonsense("an MTU", answer)
	}
	return page, min(own.MTU, 128<<(answer[0]-'0')), nil
}

func (c *Channel) introduce(ctx context.Context, verifies bool) (page int, err error) {
	if err := c.checkVersion(ctx, verifies); err != nil {
		return 0, err
	}
	if page, err = c.larger(ctx, ownPage, "a page size"); err != nil {
		return 0, err
	}
	_, err = c.larger(ctx, cacheLine, "a cache line size")
	return page, err
}

func (c *Channel) checkVersion(ctx context.Context, verifies bool) error {
	own := make([]byte, 16)
	copy(own, Version)
	if verifies {
		copy(own[len(Version)+1:], verifiesMark)
	}
	answer, err := c.exchange(ctx, own)
	if err != nil {
		return err
	}
	text, rest, _ := strings.Cut(string(answer), "\x00")
	switch version, err := strconv.ParseFloat(text, 64); {
	case err != nil || !(version > 0 && version < 100):
		return nonsense("perftest's version", answer)
	case version < 5.70:
		return fmt.Errorf("the peer runs perftest %s, which is too old; it needs 5.70 or later", text)
	case strings.HasPrefix(rest, verifiesMark) != verifies:
		return errors.New("--data_validation needs bandscope at both ends, and that flag at both")
	case version == 6.28:
		return errors.New("the peer runs perftest 6.28, which talks only to its own version and later ones; use an earlier or a later release there")
	case version > 6.28 && c.binary:
		return fmt.Errorf("the peer runs perftest %s, whose messages through rdma_cm have another layout; leave out -R and -z", text)
	}
	return nil
}

func (c *Channel) larger(ctx context.Context, own uint32, what string) (int, error) {
	answer, err := c.exchange(ctx, binary.BigEndian.AppendUint32(nil, own))
	if err != nil {
		return 0, err
	}
	theirs := binary.BigEndian.Uint32(answer)
	if theirs > largestPage || bits.OnesCount32(theirs) > 1 {
		return 0, nonsense(what, answer)
	}
	return int(max(own, theirs)), nil
}

// Prompt sends a client's next key early, so that the server's answer tells when it has finished.
func (c *Channel) Prompt(own Key) error {
	switch {
	case !c.client:
		return nil
	case c.binary:
		return c.say(own.binary())
	}
	return c.say(own.text())
}

// Keys swaps one key. Each replaces what the peer knew, so even a barrier's must be real.
func (c *Channel) Keys(ctx context.Context, own Key) (Key, error) {
	if c.binary {
		answer, err := c.swap(own.binary(), func() ([]byte, error) { return c.take(ctx, binaryKey) })
		if err != nil {
			return Key{}, err
		}
		return parseBinaryKey(answer)
	}
	answer, err := c.swap(own.text(), func() ([]byte, error) {
		start, err := c.take(ctx, shortKey)
		if err != nil || start[longMark] != ':' {
			return start, err
		}
		rest, err := c.take(ctx, longKey-shortKey)
		return append(start, rest...), err
	})
	if err != nil {
		return Key{}, err
	}
	return parseKey(answer)
}

// Report is one end's bandwidth figures, in the units that it prints.
type Report struct {
	Size, Messages uint64
	Peak, Average  float64
	// Rate is in millions of messages a second.
	Rate float64
}

// Reports swaps the figures.
func (c *Channel) Reports(ctx context.Context, own Report) (Report, error) {
	return swapFields(ctx, c, own)
}

// PortReport is one port's share of a Report.
type PortReport struct{ Average, Rate float64 }

// PortReports follows Reports when the ports are reported apart.
func (c *Channel) PortReports(ctx context.Context, own [2]PortReport) ([2]PortReport, error) {
	return swapFields(ctx, c, own)
}

// swapFields swaps a value's 8-byte fields one by one.
func swapFields[T any](ctx context.Context, c *Channel, own T) (theirs T, err error) {
	sent, _ := binary.Append(nil, binary.BigEndian, own)
	var received []byte
	for field := range slices.Chunk(sent, 8) {
		answer, err := c.exchange(ctx, field)
		if err != nil {
			return theirs, err
		}
		received = append(received, answer...)
	}
	_, err = binary.Decode(received, binary.BigEndian, &theirs)
	return theirs, err
}

// Check says why a report cannot be that of a test with messages of a size.
func (r Report) Check(size int) error {
	if r.Size != uint64(size) {
		return fmt.Errorf("the peer reports on messages of %d bytes, and this end has %d; %s", r.Size, size, SameOptions)
	}
	for _, figure := range []float64{r.Peak, r.Average, r.Rate} {
		if !(figure >= 0 && figure < math.MaxUint32) {
			return fmt.Errorf("the peer reports a rate of %g, which no test gives; %s", figure, SameOptions)
		}
	}
	return nil
}
