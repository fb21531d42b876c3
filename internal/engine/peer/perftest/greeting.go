package perftest

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
)

// Version is what this end announces. To such a release, later ones send no block of options, and so do
// not insist that both command lines are alike.
const Version = "6.06"

// The releases of perftest at which something that concerns this end changed.
const (
	oldestRelease = 5.70
	// firstWithMiB writes MiB/sec, for the unit that earlier ones call MB/sec.
	firstWithMiB = 6.22
	// alwaysNegotiates sends its block of options whatever its peer announces.
	alwaysNegotiates = 6.28
	// firstWithMarker has a marker's address in the keys that it sends through rdma_cm.
	firstWithMarker = 6.29
)

// A Release is what the peer has told of itself. It is zero where no versions are swapped.
type Release struct {
	version float64
	// bandscope holds for this program, from the release on that says so.
	bandscope bool
}

// WritesMB reports whether the peer's report names 2^20 bytes a second MB/sec, and not MiB/sec.
func (r Release) WritesMB() bool { return r.version != 0 && r.version < firstWithMiB && !r.bandscope }

const (
	ownPage, cacheLine = 4096, 64
	largestPage        = 1 << 18
)

// These marks follow the version's NUL, where perftest does not look.
const (
	// verifiesMark asks for the data to be checked, in a way that only bandscope has.
	verifiesMark = "verifies"
	// ownMark is the last byte.
	ownMark = "b"
)

// Greet checks the peer's version, and returns the page size and the MTU that both ends adopt.
func (c *Channel) Greet(ctx context.Context, own Options, ownMTU int) (page, mtu int, err error) {
	page = ownPage
	if !own.NoVersions {
		if err := c.checkVersion(ctx, own.Spec.Verify); err != nil {
			return 0, 0, err
		}
		if page, err = c.larger(ctx, ownPage, "a page size"); err != nil {
			return 0, 0, err
		}
		if _, err := c.larger(ctx, cacheLine, "a cache line size"); err != nil {
			return 0, 0, err
		}
	}
	answer, err := c.exchange(ctx, fmt.Appendf(nil, "%d\x00", bits.Len(uint(ownMTU))-8))
	if err != nil {
		return 0, 0, err
	}
	if answer[0] < '1' || answer[0] > '5' {
		return 0, 0, nonsense("an MTU", answer)
	}
	return page, min(ownMTU, 128<<(answer[0]-'0')), nil
}

func (c *Channel) checkVersion(ctx context.Context, verifies bool) error {
	own := make([]byte, 16)
	copy(own, Version)
	copy(own[len(own)-len(ownMark):], ownMark)
	if verifies {
		copy(own[len(Version)+1:], verifiesMark)
	}
	answer, err := c.exchange(ctx, own)
	if err != nil {
		return err
	}
	text, rest, _ := strings.Cut(string(answer), "\x00")
	version, err := strconv.ParseFloat(text, 64)
	c.peer = Release{version: version, bandscope: strings.HasSuffix(rest, ownMark)}
	switch {
	case err != nil || !(version > 0 && version < 100):
		return nonsense("perftest's version", answer)
	case version < oldestRelease:
		return fmt.Errorf("the peer runs perftest %s, which is too old; it needs 5.70 or later", text)
	case strings.HasPrefix(rest, verifiesMark) != verifies:
		return errors.New("--data_validation needs bandscope at both ends, and that flag at both")
	case version == alwaysNegotiates:
		return errors.New("the peer runs perftest 6.28, which talks only to its own version and later ones; use an earlier or a later release there")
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
