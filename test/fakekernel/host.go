package fakekernel

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
)

// A Card is a model that the stand-in can pose as.
type Card struct {
	Name string
	// What libibverbs and the provider learn from sysfs.
	driver, pciID, nodeType string
	roce                    bool
}

// The cards. BroadcomVariable opens only under a library that knows entries of variable size, and has
// the older chip's PCI id because libbnxt_re lists no other.
var (
	ConnectX         = Card{"mlx5", "mlx5", "v000015B3d0000101B", "1: CA", false}
	ConnectXRoCE     = Card{"mlx5-roce", "mlx5", "v000015B3d0000101B", "1: CA", true}
	EFA              = Card{"efa", "efa", "v00001D0Fd0000EFA1", "7: unspecified", false}
	Broadcom         = Card{"bnxt_re", "bnxt_re", "v000014E4d00001750", "1: CA", true}
	BroadcomVariable = Card{"bnxt_re-variable", "bnxt_re", "v000014E4d00001750", "1: CA", true}
)

// Device names one of a host's devices, from 0. No real device has such a name, so a program that
// also reads the real /sys cannot take one for the other.
func (c Card) Device(index int) string { return c.driver + "_fake" + strconv.Itoa(index) }

// Host writes into a folder the sysfs of a host with some devices of this card. It returns the
// environment in which a program meets them through the library that Build made.
func (c Card) Host(library, folder string, devices int) ([]string, error) {
	for index := range devices {
		for name, value := range c.attributes(index) {
			path := filepath.Join(folder, "class", name)
			if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
				return nil, err
			}
			if err := os.WriteFile(path, []byte(value+"\n"), 0o644); err != nil {
				return nil, err
			}
		}
	}
	return []string{"LD_PRELOAD=" + library, "SYSFS_PATH=" + folder, "FAKEKERNEL_CARD=" + c.Name}, nil
}

func (c Card) attributes(index int) map[string]string {
	device, node := "infiniband/"+c.Device(index), "infiniband_verbs/uverbs"+strconv.Itoa(index)
	gid, gidType := "fe80:0000:0000:0000:0000:0000:0000:%04x", "IB/RoCE v1"
	if c.roce {
		gid, gidType = "0000:0000:0000:0000:0000:ffff:7f00:%04x", "RoCE v2"
	}
	files := map[string]string{
		"infiniband_verbs/abi_version":        "6",
		node + "/abi_version":                 "1",
		node + "/dev":                         "1:3", // That of /dev/null, which is opened in the node's place.
		node + "/ibdev":                       c.Device(index),
		device + "/node_guid":                 fmt.Sprintf("0000:0000:0000:%04x", index+1),
		device + "/node_type":                 c.nodeType,
		device + "/device/modalias":           "pci:" + c.pciID + "sv00000000sd00000000bc02sc00i00",
		device + "/ports/1/pkeys/0":           "0xffff",
		device + "/ports/1/gids/0":            fmt.Sprintf(gid, index+1),
		device + "/ports/1/gid_attrs/types/0": gidType,
	}
	if c.roce {
		files[device+"/ports/1/gid_attrs/ndevs/0"] = "lo"
	}
	return files
}

var violationLine = regexp.MustCompile(`fakekernel: violation of ([a-z-]+): `)

var rateLine = regexp.MustCompile(`fakekernel: (\d+) messages a second`)

// Rate is the messages a second that the instant card timed, from what a program wrote to standard error.
func Rate(output string) (rate float64, found bool) {
	match := rateLine.FindStringSubmatch(output)
	if match == nil {
		return 0, false
	}
	rate, err := strconv.ParseFloat(match[1], 64)
	return rate, err == nil
}

// Violations names the checks that failed, from what a program wrote to standard error.
func Violations(output string) (checks []string) {
	for _, match := range violationLine.FindAllStringSubmatch(output, -1) {
		checks = append(checks, match[1])
	}
	return checks
}
