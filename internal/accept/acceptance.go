// Package accept tests a whole cluster, and turns what its steps saw into one verdict and a list of things to do.
package accept

import (
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/topology"
)

// An Acceptance is all that is known of a cluster. Its JSON is what `accept --json` prints. The steps write what they
// saw, and only Judge writes the conclusions.
type Acceptance struct {
	ID      string    `json:"id"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	// Earlier has the ids of the acceptances that this one repeats a part of or goes on with, oldest first.
	Earlier []string `json:"earlier,omitzero"`
	// Spec has only the options that were given.
	Spec  model.Spec `json:"spec"`
	Goals Goals      `json:"goals"`
	// Plans are what a file of settings changed in the steps.
	Plans map[StepName]Plan `json:"plans,omitzero"`
	// Repeated has the Host.Address of those that were tested again, with their partners. It is empty if all were.
	Repeated []string `json:"repeated_hosts,omitzero"`
	// Launcher is only the name of the launcher's program, since its arguments may hold a secret.
	Launcher string `json:"launcher,omitzero"`

	Conclusion
	Hosts []Host `json:"hosts"`
	Steps []Step `json:"steps"`
}

// Goals are what a cluster is held to. One that is zero is not judged.
type Goals struct {
	// LineShare is the least share of its line's payload rate that a card or a link carries.
	LineShare float64 `json:"min_link_share,omitzero"`
	// Bandwidth and Latency hold for each link, whatever its line.
	Bandwidth float64       `json:"min_bits_per_second,omitzero"`
	Latency   time.Duration `json:"max_latency_ns,omitzero"`
	// OutlierBelow and OutlierAbove are the meshes' multiples of the typical bandwidth and latency.
	OutlierBelow float64       `json:"outlier_below"`
	OutlierAbove float64       `json:"outlier_above"`
	Budget       time.Duration `json:"budget_ns"`
}

// A Conclusion is what Judge makes of the hosts and the steps.
type Conclusion struct {
	Verdict model.Verdict `json:"verdict"`
	// Brief says it in a few words, such as "5 findings on 5 of 16 hosts".
	Brief string `json:"brief"`
	// Findings are worst first.
	Findings []Finding `json:"findings"`
	// Unjudged are sentences about what was asked for and could not be judged, which keeps the cluster from passing.
	Unjudged []string `json:"unjudged,omitzero"`
	// NotTested are sentences about what does not apply or was left out, such as line rate on sockets.
	NotTested []string `json:"not_tested,omitzero"`
	// Sound, Faulty and Unproven part the hosts among them, as ranges that Slurm takes.
	Sound    string `json:"sound_hosts"`
	Faulty   string `json:"faulty_hosts"`
	Unproven string `json:"unproven_hosts,omitzero"`
}

// A Finding is one fault, however many steps saw it.
type Finding struct {
	// Status is doctor.Fail, or doctor.Warn for what does not fail the cluster.
	Status doctor.Status `json:"status"`
	// Kind is a word for scripts and metrics, such as unreachable, corruption, pcie-link or firmware.
	Kind string `json:"kind"`
	// Hosts are Host.Name, and empty for the whole cluster or a part of the subnet.
	Hosts []string `json:"hosts"`
	Card  string   `json:"card,omitzero"`
	// Slot is the card's PCIe slot or address, and SwitchPort the far end of its cable or the part of the subnet.
	Slot       string `json:"slot,omitzero"`
	SwitchPort string `json:"switch_port,omitzero"`
	// Summary is the fault in one line, and Evidence has a sentence from each of the Steps that saw it.
	Summary  string     `json:"summary"`
	Evidence []string   `json:"evidence"`
	Steps    []StepName `json:"steps"`
	Fix      string     `json:"fix"`
	// Command tests just this again.
	Command string `json:"command"`
}

// A Host is one of the cluster's.
type Host struct {
	// Address is the HOST as it was given, and Name is that without its scheme, user and port where it stays unique.
	Address string `json:"address"`
	Name    string `json:"name"`
	// Gone says why it took no further part.
	Gone   string `json:"gone,omitzero"`
	Kernel string `json:"kernel,omitzero"`
	GPUs   int    `json:"gpus,omitzero"`
	// Cards has one without a Device for a test on sockets.
	Cards []Card `json:"cards"`
	// Checks are the doctor's that did not pass, and those in which the host differs from the others.
	Checks []doctor.Finding `json:"checks,omitzero"`
	// Corrupted are the cards on which an earlier acceptance found corrupt data, whether or not they are here now.
	Corrupted []Identity `json:"earlier_corruption,omitzero"`
	// Verdict is empty for a host that is neither sound nor faulty.
	Verdict model.Verdict `json:"verdict,omitzero"`
}

// An Identity tells a card from one that has taken its place.
type Identity struct {
	// Name is its device and port.
	Name string `json:"name,omitzero"`
	GUID string `json:"guid,omitzero"`
}

// A Card is one port that may carry traffic: what it is, and what it did. What is not known is zero.
type Card struct {
	Device   string `json:"device,omitzero"`
	Port     int    `json:"port,omitzero"`
	Model    string `json:"model,omitzero"`
	Driver   string `json:"driver,omitzero"`
	Firmware string `json:"firmware,omitzero"`
	GUID     string `json:"guid,omitzero"`
	Address  string `json:"pci_address,omitzero"`
	Slot     string `json:"pcie_slot,omitzero"`
	// PCIeLink is the narrowest on its path, as in "Gen5x16".
	PCIeLink  string  `json:"pcie_link,omitzero"`
	NUMANode  *int    `json:"numa_node,omitzero"`
	State     string  `json:"state,omitzero"`
	LinkLayer string  `json:"link_layer,omitzero"`
	RateGbps  float64 `json:"rate_gbps,omitzero"`
	MTU       int     `json:"mtu,omitzero"`
	// FarEnd is the switch and port of its cable, and Cable that cable's width and speed.
	FarEnd string `json:"far_end,omitzero"`
	Cable  string `json:"cable,omitzero"`

	// Line is the payload that its line can carry, whatever its PCIe link allows.
	Line float64 `json:"line_bits_per_second,omitzero"`
	// Loaded is what it sent beside all of its host's other cards, from Memory.
	Loaded float64 `json:"loaded_bits_per_second,omitzero"`
	Memory string  `json:"memory,omitzero"`
	// Sends, Receives and Latency are the medians of its links in the meshes.
	Sends    float64 `json:"sends_bits_per_second,omitzero"`
	Receives float64 `json:"receives_bits_per_second,omitzero"`
	Latency  float64 `json:"latency_ns,omitzero"`
	// Verified counts the messages that arrived at it whole.
	Verified uint64 `json:"verified_messages,omitzero"`

	// Rail is the name of its rail in the meshes, which is mostly its own device and port. Spare means that it had no
	// link and was not expected to, or that no other host has its like, so that no step tested it.
	Rail  string `json:"rail,omitzero"`
	Spare bool   `json:"spare,omitzero"`
	// PortGUID is how an InfiniBand subnet knows it.
	PortGUID topology.GUID `json:"port_guid,omitzero"`
	// Switched means that the subnet was read, and has a switch at the far end.
	Switched bool `json:"switched,omitzero"`
	// Software means that the host's cores do its work, so that it has no Line.
	Software bool `json:"software,omitzero"`
	// LoadedIn is what it received beside all of its host's other cards. Like Loaded, it is the best with any partner.
	LoadedIn float64 `json:"loaded_in_bits_per_second,omitzero"`
	// VerifiedOut counts the messages from it that arrived whole.
	VerifiedOut uint64 `json:"verified_sent_messages,omitzero"`
	// Setbacks are what Load and Verify hold against it, at most one for each step and direction. What a second
	// partner cleared, or showed to be the first partner's fault, is not among them.
	Setbacks []Setback `json:"setbacks,omitzero"`
}

// A SetbackKind says how a card fell short.
type SetbackKind string

// The kinds of setback. StarvedRun, that of a busy host, is no evidence of a fault: it leaves the card unproven.
const (
	SlowRun    SetbackKind = "slow"
	FailedRun  SetbackKind = "failed"
	CorruptRun SetbackKind = "corrupt"
	StarvedRun SetbackKind = "starved"
)

// A Setback is how a card fell short in Load or Verify, in one direction.
type Setback struct {
	Step StepName    `json:"step"`
	Kind SetbackKind `json:"kind"`
	// Receiving tells the direction.
	Receiving bool `json:"receiving,omitzero"`
	// Partners are the Host.Name of those that it was seen with, and PartnerCard is the first one's device and port.
	// The figure and the error are those with the first.
	Partners    []string `json:"partners"`
	PartnerCard string   `json:"partner_card,omitzero"`
	// Shared means that no run told it from its first partner, as between only two hosts or where every host is slow.
	// That partner's card then has the same setback in the other direction, and the two are one fault.
	Shared bool `json:"shared,omitzero"`
	// BitsPerSecond is the best of a slow card, and Goal what it was held to.
	BitsPerSecond float64 `json:"bits_per_second,omitzero"`
	Goal          float64 `json:"goal_bits_per_second,omitzero"`
	// Limit is what held it down, in the engine's words. Of the kind pcie, it names the hop and the cards that share it.
	Limit model.Limit `json:"limit,omitzero"`
	// Error is that of a run that failed or found corrupt data.
	Error string `json:"error,omitzero"`
}

// A StepName is also the step's table in a file of settings.
type StepName string

// The steps, in the order in which they run.
const (
	Doctor    StepName = "doctor"
	Inventory StepName = "inventory"
	Subnet    StepName = "subnet"
	Load      StepName = "load"
	Bandwidth StepName = "bandwidth"
	Latency   StepName = "latency"
	Verify    StepName = "verify"
)

// A State says how far a step has come.
type State string

// The states. A step is Skipped if it does not apply or was switched off.
const (
	Waiting     State = "waiting"
	Running     State = "running"
	Done        State = "done"
	Skipped     State = "skipped"
	Interrupted State = "interrupted"
)

// A Step is one kind of test, on all hosts.
type Step struct {
	Name  StepName      `json:"name"`
	State State         `json:"state"`
	Took  time.Duration `json:"took_ns,omitzero"`
	// Method says in a sentence what ran, or why nothing did. LeftOut says what the budget had no room for.
	Method  string   `json:"method"`
	LeftOut []string `json:"left_out,omitzero"`
	// Checks are the subnet's.
	Checks []doctor.SubnetFinding `json:"checks,omitzero"`
	// Spec is the test that it ran, without its cards.
	Spec model.Spec `json:"spec,omitzero"`
	// Meshes name their hosts by Host.Address, and leave out those that were Gone before. When hosts are tested again,
	// their links and blames are taken out of the earlier meshes.
	// Meshes has the first, and then each that repeated a part of it. A later one's links replace an earlier one's.
	Meshes []*mesh.Record `json:"-"`
}
