// Package perftest speaks the control protocol of perftest's ib_* programs, as version 6.06,
// to that release and to others.
package perftest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/transport/verbs"
)

// Key tells the peer of one queue pair. It also serves as the protocol's barrier.
type Key struct {
	LID, Reads, Number, Sequence, RemoteKey uint32
	Address                                 uint64
	// GID is invalid where packets go by LID.
	GID netip.Addr
	// Shared is the number of an XRC target's shared queue.
	Shared uint32
}

// The lengths of a key's forms: as text without and with a GID, and in binary through rdma_cm.
const (
	shortKey  = 59
	longKey   = 108
	binaryKey = 56
	// A colon here tells the long form from the short.
	longMark = 52
	// Later releases put the address of a marker here in the binary form. Only their own validation reads it.
	markerAt, markerBytes = 32, 8
)

func (k Key) text() []byte {
	text := fmt.Appendf(nil, "%04x:%04x:%06x:%06x:%08x:%016x:", k.LID, k.Reads, k.Number, k.Sequence, k.RemoteKey, k.Address)
	if !k.GID.IsValid() {
		return fmt.Appendf(text, "%08x\x00", k.Shared)
	}
	for _, part := range k.GID.As16() {
		text = fmt.Appendf(text, "%02x:", part)
	}
	return fmt.Appendf(text, "%08x:\x00", k.Shared)
}

func parseKey(message []byte) (k Key, err error) {
	// Only XRC gives the last field a meaning, so elsewhere it may hold anything.
	end := max(0, len(message)-len("00000000\x00"))
	if len(message) == longKey {
		end--
	}
	const gidAt = 50
	if len(message) == shortKey || len(message) == longKey {
		_, err = fmt.Sscanf(string(message[:gidAt]), "%x:%x:%x:%x:%x:%x:", &k.LID, &k.Reads, &k.Number, &k.Sequence, &k.RemoteKey, &k.Address)
		shared, _ := strconv.ParseUint(string(message[end:end+8]), 16, 32)
		k.Shared = uint32(shared)
		if gid, _ := hex.DecodeString(strings.ReplaceAll(string(message[gidAt:end]), ":", "")); len(gid) == 16 {
			k.GID = netip.AddrFrom16([16]byte(gid))
		}
	}
	// Whatever is not written back the same was not a key.
	if again := k.text(); err != nil || len(again) != len(message) || !bytes.Equal(again[:end], message[:end]) {
		return Key{}, nonsense("a queue pair's address", message)
	}
	return k, nil
}

type wireKey struct {
	LID, Reads, Number, Sequence, RemoteKey, _ uint32
	Address                                    uint64
	GID                                        [16]byte
	Shared, _                                  uint32
}

func (k Key) binary() []byte {
	wire := wireKey{
		LID: k.LID, Reads: k.Reads, Number: k.Number, Sequence: k.Sequence, RemoteKey: k.RemoteKey,
		Address: k.Address, GID: k.GID.As16(), Shared: k.Shared,
	}
	message, _ := binary.Append(nil, binary.BigEndian, wire)
	return message
}

func parseBinaryKey(message []byte) (Key, error) {
	var wire wireKey
	if _, err := binary.Decode(message, binary.BigEndian, &wire); err != nil {
		return Key{}, nonsense("a queue pair's address", message)
	}
	k := Key{wire.LID, wire.Reads, wire.Number, wire.Sequence, wire.RemoteKey, wire.Address, netip.AddrFrom16(wire.GID), wire.Shared}
	if k.GID.IsUnspecified() {
		k.GID = netip.Addr{}
	}
	return k, nil
}

func (c *Channel) encode(key Key) []byte {
	switch {
	case !c.binary:
		return key.text()
	case c.peer.version >= firstWithMarker:
		return slices.Insert(key.binary(), markerAt, make([]byte, markerBytes)...)
	}
	return key.binary()
}

// Prompt sends a client's next key early, so that the server's answer tells when it has finished.
func (c *Channel) Prompt(own Key) error {
	if !c.client {
		return nil
	}
	return c.say(c.encode(own))
}

// Keys swaps one key. Each replaces what the peer knew, so even a barrier's must be real.
func (c *Channel) Keys(ctx context.Context, own Key) (Key, error) {
	answer, err := c.swap(c.encode(own), func() ([]byte, error) { return c.takeKey(ctx) })
	switch {
	case err != nil:
		return Key{}, err
	case c.binary:
		return parseBinaryKey(answer)
	}
	return parseKey(answer)
}

func (c *Channel) takeKey(ctx context.Context) ([]byte, error) {
	if c.binary {
		return c.takeBinaryKey(ctx)
	}
	start, err := c.take(ctx, shortKey)
	if err != nil || start[longMark] != ':' {
		return start, err
	}
	rest, err := c.take(ctx, longKey-shortKey)
	return append(start, rest...), err
}

func (c *Channel) takeBinaryKey(ctx context.Context) ([]byte, error) {
	if c.peer.version < firstWithMarker {
		return c.take(ctx, binaryKey)
	}
	message, err := c.take(ctx, binaryKey+markerBytes)
	if err != nil {
		return nil, err
	}
	return slices.Delete(message, markerAt, markerAt+markerBytes), nil
}

// keysOf lists an end's queue pairs as perftest does: those that ask, and then any targets.
func keysOf(address endpoint.Address, s model.Spec) []Key {
	var keys, targets []Key
	for _, lane := range address.Lanes {
		for _, qp := range lane.QueuePairs {
			key := Key{
				LID: uint32(lane.LID), Reads: uint32(max(1, s.Outstanding)),
				Number: qp.Number, Sequence: qp.Sequence, RemoteKey: qp.Key, Address: qp.Memory, Shared: qp.Shared,
			}
			if lane.Global {
				key.GID = lane.GID
			}
			if qp.Number != 0 || qp.Target == 0 {
				keys = append(keys, key)
			}
			if qp.Target != 0 {
				key.Number = qp.Target
				targets = append(targets, key)
			}
		}
	}
	return append(keys, targets...)
}

// dealKeys spreads the peer's keys, if they have come, over lanes like this end's own.
func dealKeys(keys []Key, own endpoint.Address, server netip.AddrPort, lid int) (peer endpoint.Address) {
	connections := 0
	for _, lane := range own.Lanes {
		connections += len(lane.QueuePairs)
	}
	// With no second half, each queue pair is its own target.
	targets := keys[max(0, len(keys)-connections):]
	for _, ours := range own.Lanes {
		lane := verbs.Unknown(len(ours.QueuePairs), server)
		for i := 0; i < len(lane.QueuePairs) && len(targets) > 0; i, keys, targets = i+1, keys[1:], targets[1:] {
			key, target := keys[0], targets[0]
			lane.LID, lane.Reads = uint16(cmp.Or(uint32(lid), key.LID)), int(key.Reads)
			lane.GID, lane.Global = cmp.Or(key.GID, lane.GID), key.GID.IsValid()
			lane.QueuePairs[i] = endpoint.QueuePair{
				Number: key.Number, Sequence: key.Sequence, Target: target.Number, Shared: target.Shared, Memory: target.Address, Key: target.RemoteKey,
			}
		}
		peer.Lanes = append(peer.Lanes, lane)
	}
	return peer
}
