package spec

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/lists"
)

var (
	providerPattern = regexp.MustCompile(`^\w{1,31}(;\w{1,31})?$`)
	layerPattern    = regexp.MustCompile(`\b(rxm|rxd)$`)
)

// parseProvider takes + for the semicolon between layers, which a shell would act on.
func parseProvider(text string) (string, error) {
	name := layerPattern.ReplaceAllString(strings.ReplaceAll(strings.TrimSpace(text), "+", ";"), "ofi_$1")
	if !providerPattern.MatchString(name) {
		return "", refuse(text, "a libfabric provider, such as tcp, shm, verbs or tcp+rxm")
	}
	return libfabricPrefix + name, nil
}

// flagSet is several of some names, or none.
func flagSet(names string) kind[string] {
	choices := strings.Fields(names)
	accepts := listValues + " " + strings.Join(choices, ",") + ", or none"
	return kindOf(accepts, "", "none "+names, asIs, func(text string) (string, bool) {
		given := Names(strings.ReplaceAll(strings.ToLower(text), "-", "_"))
		if slices.Equal(given, []string{"none"}) {
			return "none", true
		}
		chosen := lists.Filter(choices, func(name string) bool { return slices.Contains(given, name) })
		unknown := slices.ContainsFunc(given, func(name string) bool { return !slices.Contains(choices, name) })
		return strings.Join(chosen, ","), len(given) > 0 && !unknown
	})
}

var functionNames = lists.Map(functions, func(f Function) string { return f.Name })

func libfabric(s *model.Spec) string { return unless(OnLibfabric(s), "it is for the ofi: transports") }

func messages(s *model.Spec) string { return unless(Verb(s) == Send, "only sends have tags") }

func connectionless(s *model.Spec) string {
	return unless(EndpointOf(s) != Connected, "a msg endpoint has no address vector")
}

func counted(s *model.Spec) string { return unless(Counts(s), "it needs --completion counter or both") }

// libfabricOption declares an option that only libfabric has.
func libfabricOption(name, help, usual string, of kind[string], place func(*model.Spec) *string, needs ...need) Option {
	return Option{Name: name, Help: help, Default: usual, field: plain(of, place), needs: append([]need{libfabric}, needs...)}
}

var waitObjects, sides = choice("none", "unspec", "fd", "mutex_cond"), choice("tx", "rx", "both")

var libfabricOptions = []Option{
	libfabricOption("function", "the fi_ call that is measured", "the test's basic call; for send_lat, inject if the size allows",
		choice(functionNames...), func(s *model.Spec) *string { return &s.Function }),
	{Name: "tagged", Help: "send with tags", field: flag(func(s *model.Spec) *bool { return &s.Tagged }), needs: []need{libfabric, messages}},
	libfabricOption("operation", "the libfabric atomic operation", "sum, or cswap when comparing",
		choice(operations...), func(s *model.Spec) *string { return &s.Operation }, atomicTest),
	libfabricOption("datatype", "the type of an atomic's elements", "uint64",
		choice(datatypes...), func(s *model.Spec) *string { return &s.Datatype }, atomicTest),
	libfabricOption("size-set", "run fi_ubertest's sizes, up to the provider's limit, on one connection", "",
		choice("quick", "full"), func(s *model.Spec) *string { return &s.SizeSet }),
	libfabricOption("endpoint", "the kind of endpoint", "rdm; msg on verbs; dgram on udp",
		choice(Connected, Reliable, Datagram), func(s *model.Spec) *string { return &s.Endpoint }),
	libfabricOption("address-vector", "the kind of address vector", "the provider's",
		choice("map", "table"), func(s *model.Spec) *string { return &s.AddressVector }, connectionless),
	{
		Name: "domain", Help: "this host's libfabric domain", Default: "the one that leads to the peer",
		Scope: hostSetting,
		field: plain(deviceName(), func(s *model.Spec) *string { return &s.Domain }),
		needs: []need{libfabric},
	},
	{
		Name: "peer-domain", Help: "the peer's libfabric domain", Default: "the one that leads to this host",
		Scope: hostSetting,
		field: plain(deviceName(), func(s *model.Spec) *string { return &s.PeerDomain }),
		needs: []need{libfabric},
	},
	libfabricOption("completion", "how completions are reported", "queue",
		choice("queue", "counter", "both"), func(s *model.Spec) *string { return &s.Completion }),
	libfabricOption("cq-format", "the format of completion queue entries", "the smallest that the test needs",
		choice("context", "msg", "data", "tagged"), func(s *model.Spec) *string { return &s.CQFormat }),
	libfabricOption("selective", "the sides that are bound with FI_SELECTIVE_COMPLETION", "neither",
		sides, func(s *model.Spec) *string { return &s.Selective }),
	libfabricOption("signalled", "the sides that have FI_COMPLETION among their default flags", "neither",
		sides, func(s *model.Spec) *string { return &s.Signalled }),
	libfabricOption("message-flag", "a flag for the functions that end in msg", "none",
		choice("completion", "remote_cq_data"), func(s *model.Spec) *string { return &s.MessageFlag }),
	libfabricOption("eq-wait", "the event queue's wait object", "none", waitObjects, func(s *model.Spec) *string { return &s.EQWait }),
	libfabricOption("cq-wait", "the completion queue's wait object; with one, pollers sleep", "none",
		waitObjects, func(s *model.Spec) *string { return &s.CQWait }),
	libfabricOption("counter-wait", "the counters' wait object", "none",
		waitObjects, func(s *model.Spec) *string { return &s.CounterWait }, counted),
	libfabricOption("progress", "the data progress model", "the provider's choice",
		choice("manual", "automatic"), func(s *model.Spec) *string { return &s.Progress }),
	libfabricOption("threading", "the threading level to ask for", "domain",
		choice("unspec", "safe", "fid", "domain", "completion", "endpoint"), func(s *model.Spec) *string { return &s.Threading }),
	libfabricOption("mode", "the mode bits to offer", "all",
		flagSet("context context2 rx_cq_data"), func(s *model.Spec) *string { return &s.Mode }),
	libfabricOption("mr-mode", "the memory-registration modes to offer", "all but raw",
		flagSet("local virt_addr allocated prov_key raw"), func(s *model.Spec) *string { return &s.MRMode }),
	libfabricOption("capabilities", "capabilities to ask for besides the test's own", "none",
		flagSet("msg tagged rma send recv read write remote_read remote_write directed_recv"), func(s *model.Spec) *string { return &s.Capabilities }),
}

func libfabricFits(s *model.Spec) error {
	if !OnLibfabric(s) {
		return nil
	}
	f := FunctionOf(s)
	operation := OperationOf(s)
	format := CQFormatOf(s)
	datagrams := EndpointOf(s) == Datagram
	for _, rule := range []struct {
		broken bool
		why    string
	}{
		{f.Verb != Verb(s), fmt.Sprintf("--function %s is for %s_bw and %[2]s_lat", f.Name, f.Verb)},
		{f.Verb == Atomic && f.Compares != comparing(operation),
			fmt.Sprintf("%s does not take the operation %s: the compare_ functions, and only they, swap", f.Name, operation)},
		{operation == "atomic_read" && !f.Fetches, "atomic_read needs a fetch_ function"},
		{s.Size%ElementBytes(s) != 0, fmt.Sprintf("--size must be a multiple of %d bytes, the size of a %s", ElementBytes(s), DatatypeOf(s))},
		{s.MessageFlag != "" && f.Form != Message, "--message-flag is for the functions that end in msg"},
		{s.Tagged != (format == "tagged"), "--cq-format tagged and --tagged go together"},
		{SendsData(s) && (format == "context" || format == "msg"), "remote CQ data needs --cq-format data"},
		{!Counts(s) && !Enqueues(s, "rx"), "no receive would be seen to complete; give --signalled rx, or a counter"},
		{!Counts(s) && !Enqueues(s, "tx") && f.Fetches, "no " + f.Name + " would be seen to complete; give --signalled tx, or a counter"},
		{datagrams && f.Verb != Send, "a dgram endpoint only sends"},
		{datagrams && s.Verify, "--verify needs a reliable endpoint; give --endpoint rdm"},
		{s.QPs > max(1, s.Threads), "each libfabric endpoint has a thread of its own, so give --threads and not --qps"},
		{s.Iterations != 0 && Value(s.Warmup) != 0, "on libfabric, --warmup goes with --duration and not with --iterations"},
		{s.SizeSet != "" && (s.Duration != 0 || Value(s.Warmup) != 0 || s.Probe),
			"--size-set counts its messages, so it takes no --duration, --warmup or --probe"},
	} {
		if rule.broken {
			return errors.New(rule.why)
		}
	}
	return nil
}
