package cluster_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/pcie"
	"github.com/bandscope/bandscope/test/gpu"
	"github.com/bandscope/bandscope/test/hostmodels"
	"github.com/bandscope/bandscope/test/internal/build"
	"github.com/bandscope/bandscope/test/nullhost"
	"github.com/bandscope/bandscope/test/subnetsim"
)

// A stage is what some blocks of the manual need beyond plain hosts. It lasts until the block ends.
type stage struct {
	// neededBy matches the text of those blocks.
	neededBy *regexp.Regexp
	set      func(manual)
	// spellings are pairs: what the manual calls a thing of the reader's, and what it is called here.
	spellings []string
}

var stages = []stage{
	{neededBy: regexp.MustCompile(`suite|write_lat|--verify`), set: manual.stageMovingData},
	{neededBy: regexp.MustCompile(`bandscope watch`), set: manual.stageCounters},
	{
		neededBy:  regexp.MustCompile(`--cards|--memory (cuda|rocm)|--use_(cuda|rocm)|bandscope topo`),
		set:       manual.stageCardsAndGPUs,
		spellings: []string{"mlx5_", "null", "1b:00.0", "0c:00.0"},
	},
	{neededBy: regexp.MustCompile(`topo --measure|ssh://node2 --cards all`), set: manual.stageNarrowCard},
	{
		neededBy: regexp.MustCompile(
			`(?m)bandscope subnet( *$| +#| route| watch| ssh:| --label| diff \w+$)|--route|--subnet|--pattern cables|ibnetdiscover`),
		set: manual.stageSubnet,
	},
	{neededBy: regexp.MustCompile(`-c raw`), set: manual.stageEthernet},
	{neededBy: regexp.MustCompile(`bin/bandscope`), set: manual.stageNoCard},
	{neededBy: regexp.MustCompile(`accept 'ssh://node\[1-3\]'`), set: manual.stageNode3Down},
}

// setStages sets those that a block needs, and returns their spellings.
func (m manual) setStages(body string) *strings.Replacer {
	var spellings []string
	for _, s := range stages {
		if s.neededBy.MatchString(body) {
			s.set(m)
			spellings = append(spellings, s.spellings...)
		}
	}
	return strings.NewReplacer(spellings...)
}

// enterThrough has a host's examples, servers and logins run under a command, as under env, until the block ends.
func (m manual) enterThrough(host int, command ...string) {
	m.writeEnter(host, command)
	m.Cleanup(func() { m.enterPlainly(host) })
}

// enterPlainly gives a host only its name.
func (m manual) enterPlainly(host int) { m.writeEnter(host, named(host)) }

func named(host int) []string {
	return []string{"unshare", "--uts", "sh", "-c", `hostname "$0" && exec "$@"`, fmt.Sprint("node", host)}
}

func (m manual) writeEnter(host int, command []string) {
	quoted := lists.Map(command, func(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" })
	m.must("rm h%d/enter; cat >h%[1]d/enter <<'END'; chmod +x h%[1]d/enter\n#!/bin/sh\nexec %s \"$@\"\nEND",
		host, strings.Join(quoted, " "))
}

// stageNoCard is the machine of a reader who has only the README.
func (m manual) stageNoCard() { m.enterThrough(1, append(named(1), "env", "NULLVERBS_DEVICES=0")...) }

func (m manual) stageEthernet() {
	m.enterThrough(1, append(named(1), "env", "NULLVERBS_LINK=ethernet")...)
}

// stageMovingData has reads and writes carry their bytes between hosts, which is far slower than the link.
func (m manual) stageMovingData() {
	for host := 1; host <= manualHosts; host++ {
		m.enterThrough(host, append(named(host), "env", "-u", "NULLVERBS_ONLY_SENDS_CROSS")...)
	}
}

// stageNode3Down stops its sshd.
func (m manual) stageNode3Down() {
	m.must("ssh -O exit node3 && kill $(cat h3.pid)")
	m.until("! ssh -o ControlMaster=no node3 true")
	m.Cleanup(func() {
		m.must(`LD_PRELOAD= ip netns exec h3 "$(command -v sshd)" -f "$PWD/h3/config" -E "$PWD/h3.log"`)
		m.until("ssh node3 true &>/dev/null")
	})
}

// stageSubnet puts the hosts on a simulated fat tree of two leaves and two spines, in which one cable has one lane.
// They all move into the simulator's network namespace, so only ssh:// reaches them.
func (m manual) stageSubnet() {
	subnet := subnetsim.Start(m.T, subnetsim.Tree{Leaves: 2, Spines: 2, HostsPerLeaf: 2, Degraded: []string{"1:3:1xHDR"}})
	for host := 1; host <= manualHosts; host++ {
		name := fmt.Sprint("node", host)
		command := []string{"nsenter", "--net=/proc/1/ns/net", "env", "-C", m.folder, "-u", "NULLVERBS_FABRIC"}
		command = append(command, "NULLVERBS_LIBRARY="+build.NullDevice(m.T))
		command = append(command, subnet.Environment(name)...)
		if host == 1 {
			// The simulator has ten slots for clients, and those of the last example are still taken.
			command = append(command, "sh", "-c", `LD_PRELOAD= sim free 2>/dev/null && exec "$@"`, "sh")
		}
		m.enterThrough(host, append(command, m.inRepository("test/nullverbs/on-subnet"), name)...)
	}
}

// stageCounters puts a port into sysfs, since the null device has none there.
func (m manual) stageCounters() {
	m.must(`mount -t tmpfs tmpfs /sys/class && port=/sys/class/infiniband/null0/ports/1 && mkdir -p $port/counters &&
		echo '4: ACTIVE' >$port/state && echo 0 >$port/counters/port_xmit_data`)
	m.Cleanup(func() { m.must("umount /sys/class") })
}

// stageCardsAndGPUs gives each host four cards, each beside a stand-in GPU.
func (m manual) stageCardsAndGPUs() { m.giveCards(nullhost.Layout{Cards: 4, Gbps: 10}, 1, 2, 3, 4) }

// stageNarrowCard has the PCIe link of one of node1's cards train down, and so hold the card back.
func (m manual) stageNarrowCard() {
	m.giveCards(nullhost.Layout{Cards: 4, Gbps: 10, Narrow: map[int]pcie.Link{2: {SpeedGTs: 2.5, Width: 2}}}, 1)
}

func (m manual) giveCards(layout nullhost.Layout, hosts ...int) {
	tree := layout.Tree(m.T)
	addresses := lists.Map(tree.GPUs, func(f *hostmodels.Function) string { return f.Address })
	gpus := gpu.Environment(build.GPU(m.T), "FAKEGPU_GPUS="+strings.Join(addresses, ","))
	environment := slices.Concat([]string{"env"}, layout.Switches(), gpus)
	for _, host := range hosts {
		m.enterThrough(host, nullhost.Wrap(tree.Root(), fmt.Sprint("node", host), environment...)...)
	}
}
