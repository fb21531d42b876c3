package perftest

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/pflag"
)

const largestPayloadFile = 1 << 20

func (v *invocation) readPayload(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, largestPayloadFile+1))
	if err != nil {
		return err
	}
	v.Knobs.Payload, err = parsePayload(string(text))
	return err
}

// parsePayload reads hexadecimal words, each of which is sent with its lowest byte first.
func parsePayload(text string) (string, error) {
	if len(text) > largestPayloadFile {
		return "", errors.New("the file is past the limit of 1 MiB")
	}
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
		digits, hexadecimal := strings.CutPrefix(part, "0x")
		value, err := strconv.ParseUint(digits, map[bool]int{false: 10, true: 16}[hexadecimal], 8)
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

// acceptPrefixes lets a long flag be cut short where only one begins so, as getopt does.
func (v *invocation) acceptPrefixes() {
	var names []string
	v.flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	v.flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		matches := slices.DeleteFunc(slices.Clone(names), func(whole string) bool { return !strings.HasPrefix(whole, name) })
		if len(matches) == 1 {
			name = matches[0]
		}
		return pflag.NormalizedName(name)
	})
}

var engineFlag = regexp.MustCompile(`--[a-z][a-z-]+`)

// respell puts perftest's names for the options into one of the engine's messages.
func respell(message string) string {
	if strings.Contains(message, "bandscope run") {
		return message
	}
	return engineFlag.ReplaceAllStringFunc(message, func(flag string) string {
		if at := slices.IndexFunc(translations, func(t translation) bool { return "--"+t.option == flag }); at >= 0 {
			return "--" + translations[at].name
		}
		return flag
	})
}
