package pcie

import (
	"cmp"
	"fmt"
)

const (
	// packetHeaders is what each packet takes on a link besides its payload, in bytes.
	packetHeaders = 24
	// usualMaxPayload stands in for a size that only root can read.
	usualMaxPayload = 256
)

// Ceiling returns the payload rate of the narrowest link on the card's path in one direction, after
// line encoding and packet headers, and that link in words, such as "0000:01:00.0 (16 GT/s x8)".
// Where MaxPayload cannot be read it is taken as 256 bytes. The rate is 0 for a nil card, and when
// no link can be read.
func (c *Card) Ceiling() (gbps float64, hop string) {
	if c == nil {
		return 0, ""
	}
	// The two ports of a switch are joined inside it, so links lie above hops 0, 2, 4 and so on.
	for i := 0; i < len(c.Path) && !c.Path[i].Emulated; i += 2 {
		link := c.Path[i].Link
		if link.Gbps() <= 0 && i+1 < len(c.Path) && !c.Path[i+1].Emulated {
			link = c.Path[i+1].Link
		}
		if rate := link.Gbps(); rate > 0 && (gbps == 0 || rate < gbps) {
			gbps, hop = rate, fmt.Sprintf("%s (%s)", c.Path[i].Address, link)
		}
	}
	if gbps == 0 {
		return 0, ""
	}
	payload := float64(cmp.Or(c.Path[0].MaxPayload, usualMaxPayload))
	return gbps * payload / (payload + packetHeaders), hop
}
