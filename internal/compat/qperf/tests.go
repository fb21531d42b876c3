package qperf

import (
	"cmp"
	"slices"
	"strings"
)

// A test is one of qperf's names, which say what it does.
type test string

func (t test) has(parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains("_"+string(t)+"_", "_"+part+"_") })
}

func (t test) moves() bool { return !t.has("conf", "quit") }

func (t test) onSockets() bool { return t.has("tcp", "udp", "sctp", "rds") }

func (t test) atomic() bool { return t.has("swap", "add") }

func (t test) defaultSize() uint32 {
	switch {
	case t.has("lat"):
		return 1
	case t.has("mr"):
		return 0
	case t.has("ud"):
		return 2 << 10
	case t.has("rds"):
		return 8 << 10
	case t.has("udp", "sctp"):
		return 32 << 10
	}
	return 64 << 10
}

// uses reports whether a parameter has a meaning for the test.
func (t test) uses(row string, managed bool) bool {
	rdma := t.moves() && !t.onSockets()
	switch row {
	case "access_recv":
		return t.has("bw") && !t.has("read")
	case "flip":
		return false
	case "msg_size":
		return !t.has("mr")
	case "no_msgs":
		return !t.has("bi")
	case "port", "sock_buf_size":
		return t.onSockets()
	case "use_cm":
		return t.has("rc")
	case "poll_mode":
		return rdma && !t.has("poll")
	case "rd_atomic":
		return !managed && (t.atomic() || t.has("read"))
	case "alt_port":
		return rdma && !managed && !t.has("ud")
	case "id", "mtu_size", "service_level", "src_path_bits", "static_rate":
		return rdma && !managed
	}
	return true
}

// resolve gives the settings that a test runs with, and the flags that mean nothing to it.
func (t test) resolve(given settings) (used settings, unused []string) {
	used = settings{}
	managed := t.has("rc") && given["use_cm"][local].number != 0
	for _, p := range table {
		both := given[p.row]
		if t.uses(p.row, managed) {
			used[p.row] = both
		} else if flag := cmp.Or(both[local].flag, both[remote].flag); flag != "" && t.moves() {
			unused = append(unused, flag)
		}
	}
	used.byDefault("timeout", defaultTimeout)
	used.byDefault("msg_size", t.defaultSize())
	if t.uses("mtu_size", managed) {
		used.byDefault("mtu_size", 2048)
	}
	if used["no_msgs"][local].number == 0 {
		used.byDefault("time", 2)
	}
	return used, unused
}
