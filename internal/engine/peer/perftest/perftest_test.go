package perftest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/netip"
	"strings"
	"testing"
)

// A script is a peer that has said all that it will.
type script struct{ io.Reader }

func (script) Write(message []byte) (int, error) { return len(message), nil }
func (script) Close() error                      { return nil }

var sampleKey = Key{Reads: 1, Number: 0x11, Sequence: 0xa1b2c3, RemoteKey: 0x1234, Address: 0x7f0000001000, GID: netip.MustParseAddr("::ffff:192.0.2.1")}

func greeting(version string) string {
	return version + strings.Repeat("\x00", 16-len(version)) + "\x00\x01\x00\x00" + "\x00\x00\x00\x80" + "3\x00"
}

// converse is a server's side of a greeting, a key and a report.
func converse(ctx context.Context, said []byte, managed bool) (Key, error) {
	c := NewChannel(script{bytes.NewReader(said)}, false, managed)
	defer c.Close()
	page, mtu, err := c.Greet(ctx, Options{}, 4096)
	if err != nil {
		return Key{}, err
	}
	if page < ownPage || page > largestPage || mtu < 256 || mtu > 4096 {
		panic("a peer's size was not bounded")
	}
	key, err := c.Keys(ctx, sampleKey)
	if err != nil {
		return key, err
	}
	report, err := swapFields(ctx, c, Report{})
	return key, errors.Join(err, report.Check(0))
}

func TestKeysComeThroughInEachForm(t *testing.T) {
	byLID := sampleKey
	byLID.LID, byLID.GID = 3, netip.Addr{}
	for length, want := range map[int]Key{shortKey: byLID, longKey: sampleKey, binaryKey: sampleKey} {
		message := want.text()
		if length == binaryKey {
			message = want.binary()
		}
		got, err := converse(t.Context(), []byte(greeting("6.06")+string(message)+strings.Repeat("\x00", 40)), length == binaryKey)
		if got != want || err != nil || len(message) != length {
			t.Errorf("%d bytes gave %+v, %v; want %d bytes and %+v", len(message), got, err, length, want)
		}
	}
}

// A recorder keeps what this end says.
type recorder struct {
	script
	messages [][]byte
}

func (r *recorder) Write(message []byte) (int, error) {
	r.messages = append(r.messages, message)
	return len(message), nil
}

func TestKeysThroughRDMACMFollowThePeersRelease(t *testing.T) {
	old := string(sampleKey.binary())
	for version, key := range map[string]string{"6.27": old, "6.29": old[:32] + strings.Repeat("\x00", 8) + old[32:]} {
		link := &recorder{script: script{strings.NewReader(greeting(version) + key)}}
		c := NewChannel(link, true, true)
		if _, _, err := c.Greet(t.Context(), Options{}, 4096); err != nil {
			t.Fatal(err)
		}
		got, err := c.Keys(t.Context(), sampleKey)
		if sent := string(link.messages[len(link.messages)-1]); got != sampleKey || err != nil || sent != key {
			t.Errorf("%s: read %+v, %v, and sent %x", version, got, err, sent)
		}
		c.Close()
	}
}

func TestOnlyAStockPeerThatStillWaitsIsSentTooMuch(t *testing.T) {
	for _, c := range []struct {
		name, version           string
		managed, finished, want bool
	}{
		{"cut short", "6.29", true, false, true},
		{"refused", "6.28", true, false, true},
		{"finished", "6.29", true, true, false},
		{"on TCP", "6.29", false, false, false},
		{"bandscope", "6.06" + strings.Repeat("\x00", 11) + ownMark, true, false, false},
	} {
		link := &recorder{script: script{strings.NewReader(greeting(c.version))}}
		channel := NewChannel(link, true, c.managed)
		_, _, _ = channel.Greet(t.Context(), Options{}, 4096)
		if c.finished {
			channel.AwaitExit()
		}
		channel.Close()
		if got := len(link.messages[len(link.messages)-1]) == longestMessage; got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
}

func TestBadPeersAreNamed(t *testing.T) {
	key := string(sampleKey.text())
	for _, c := range []struct {
		said, want string
		managed    bool
	}{
		{"GET / HTTP/1.1\r\n\r\n", "where perftest's version belongs", false},
		{greeting("5.60"), "5.60, which is too old", false},
		{greeting("6.28"), "6.28, which talks only", false},
		{greeting("6.06\x00verifies"), "--data_validation needs", false},
		{greeting("6.29") + string(sampleKey.binary()), "closed the connection", true},
		{greeting("6.29") + key[:70], "closed the connection", false},
		{greeting("6.06")[:16] + "\x7f\x00\x00\x00", "where a page size belongs", false},
		{greeting("6.06")[:24] + "9\x00", "where an MTU belongs", false},
		{greeting("6.06") + strings.Replace(key, "a1b2c3", "-1b2c3", 1), "where a queue pair's address belongs", false},
		{greeting("6.06") + key + strings.Repeat("\x00", 16) + strings.Repeat("\xff", 24), "a rate of NaN", false},
		{greeting("6.06") + key + strings.Repeat("\x01", 40), "reports on messages of", false},
	} {
		if _, err := converse(t.Context(), []byte(c.said), c.managed); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.said, err, c.want)
		}
	}
}

func FuzzPeer(f *testing.F) {
	f.Add([]byte(greeting("6.06")+string(sampleKey.text())+strings.Repeat("\x00", 40)), false)
	f.Add([]byte(greeting("6.06")+string(sampleKey.binary())), true)
	f.Fuzz(func(t *testing.T, said []byte, managed bool) {
		if key, err := converse(t.Context(), said, managed); err == nil && !managed {
			if again, err := parseKey(key.text()); again != key || err != nil {
				t.Errorf("%+v comes back as %+v, %v", key, again, err)
			}
		}
	})
}
