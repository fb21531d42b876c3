package perftest

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/bandscope/bandscope/internal/bounded"
)

const largestPayloadFile = 1 << 20

func (v *invocation) readPayload(path string) error {
	text, err := bounded.ReadFile(path, largestPayloadFile)
	if err != nil {
		return err
	}
	v.Knobs.Payload, err = parsePayload(string(text))
	return err
}

// parsePayload reads hexadecimal words, each of which is sent with its lowest byte first.
func parsePayload(text string) (string, error) {
	var payload []byte
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\ufeff' || unicode.IsSpace(r) }) {
		value, err := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(word), "0x"), 16, 32)
		if err != nil {
			return "", fmt.Errorf("%.20q is no 32-bit word such as 0xaabbccdd", word)
		}
		payload = binary.LittleEndian.AppendUint32(payload, uint32(value))
	}
	if len(payload) == 0 {
		return "", errors.New("the file holds no word")
	}
	return string(payload), nil
}

func (v *invocation) readGroup(text string) (err error) {
	v.Knobs.Group, err = parseGroup(text)
	return err
}

// parseGroup reads 16 bytes, each decimal unless it starts with 0x.
func parseGroup(text string) (netip.Addr, error) {
	var gid []byte
	for part := range strings.SplitSeq(strings.ToLower(strings.TrimSpace(text)), ":") {
		base := 10
		digits, prefixed := strings.CutPrefix(part, "0x")
		if prefixed {
			base = 16
		}
		value, err := strconv.ParseUint(digits, base, 8)
		if err != nil {
			return netip.Addr{}, fmt.Errorf("%.20q is no byte: write 0 to 255, or 0x00 to 0xff", part)
		}
		gid = append(gid, byte(value))
	}
	if group, _ := netip.AddrFromSlice(gid); len(gid) == 16 && group.IsMulticast() {
		return group, nil
	}
	return netip.Addr{}, errors.New("a group is 16 bytes that start with 255, or that map an IPv4 multicast address")
}

// A floor is the value of -w or -y. perftest reads the number at its start, and passes over the suffix.
type floor struct {
	number float64
	suffix string
}

func (f *floor) read(text string) (err error) {
	text = strings.TrimSpace(text)
	digits := strings.TrimRightFunc(text, func(r rune) bool { return unicode.IsLetter(r) || r == '/' })
	f.suffix = text[len(digits):]
	f.number, err = strconv.ParseFloat(digits, 64)
	return err
}

// choice reads one of several spellings, each of which is followed by its value.
func choice(into *string, pairs ...string) func(string) error {
	return func(text string) error {
		var spellings []string
		for pair := range slices.Chunk(pairs, 2) {
			if strings.EqualFold(strings.TrimSpace(text), pair[0]) {
				*into = pair[1]
				return nil
			}
			spellings = append(spellings, pair[0])
		}
		return fmt.Errorf("that is not supported; give %s", strings.Join(spellings, " or "))
	}
}
