package suite

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/tomlfile"
)

// An ubertestSet has the values of each key that a set gives.
type ubertestSet map[string][]string

// An axis is a key, and the option that its values end up in.
type axis struct {
	key, option string
	values      []string
}

// axes are in fi_ubertest's order, the fastest first.
func (u ubertestSet) axes() []axis {
	var axes []axis
	for _, a := range []axis{
		{key: "test_class"}, {key: "mode"}, {key: "class_function", option: "function"},
		{key: "op", option: "operation"}, {key: "datatype", option: "datatype"}, {key: "comp_type", option: "completion"},
		{key: "eq_wait_obj", option: "eq-wait"}, {key: "cq_wait_obj", option: "cq-wait"},
		{key: "cntr_wait_obj", option: "counter-wait"},
		{key: "ep_type", option: "endpoint"}, {key: "test_type"},
		{key: "progress", option: "progress"}, {key: "threading", option: "threading"},
		{key: "cq_format", option: "cq-format"},
	} {
		a.values = u[a.key]
		if a.key == "ep_type" {
			a.values = u.endpoints()
		}
		if len(a.values) > 0 {
			axes = append(axes, a)
		}
	}
	return axes
}

// endpoints joins each kind of endpoint to its address vectors, which a connected one does not count.
func (u ubertestSet) endpoints() (pairs []string) {
	for _, endpoint := range u["ep_type"] {
		if endpoint == "msg" || u["av_type"] == nil {
			pairs = append(pairs, endpoint)
			continue
		}
		for _, vector := range u["av_type"] {
			pairs = append(pairs, endpoint+" "+vector)
			if len(pairs) > mostCases {
				return pairs
			}
		}
	}
	return pairs
}

var (
	plainFunctions = map[string]string{"": "send", "msg": "send", "tagged": "send", "rma": "write", "atomic": "atomic"}
	classesOfVerb  = map[string][]string{"send": {"msg", "tagged"}, "read": {"rma"}, "write": {"rma"}, "atomic": {"atomic"}}
	completions    = map[string]string{"queue": "queue", "cntr": "counter", "all": "both"}
	progressModels = map[string]string{"manual": "manual", "auto": "automatic"}
	modeBits       = strings.NewReplacer("ft_mode_all", "context,rx_cq_data", "ft_mode_none", "", "fi_", "")
)

func verbOf(function string) string {
	for _, verb := range []string{"atomic", "write", "read"} {
		if strings.Contains(function, verb) {
			return verb
		}
	}
	return "send"
}

func (u ubertestSet) at(axes []axis, point int) Case {
	// These files are wider than any provider.
	c, chosen := Case{Optional: true, telling: []string{"function", "tagged", "verify"}}, map[string]string{}
	settings := u.constants()
	for _, a := range axes {
		chosen[a.key], point = a.values[point%len(a.values)], point/len(a.values)
		if a.option != "" {
			settings[a.option] = chosen[a.key]
		}
		if a.option != "" && a.option != "function" && len(a.values) > 1 {
			c.telling = append(c.telling, a.option)
		}
	}
	if len(u["av_type"]) > 1 {
		c.telling = append(c.telling, "address-vector")
	}
	class := chosen["test_class"]
	function := cmp.Or(chosen["class_function"], plainFunctions[class])
	verb := verbOf(function)
	settings["function"], settings["test"], settings["completion"] = function, verb+"_lat", completions[chosen["comp_type"]]
	settings["endpoint"], settings["address-vector"], _ = strings.Cut(chosen["ep_type"], " ")
	settings["progress"] = progressModels[chosen["progress"]]
	if kind := chosen["test_type"]; kind == "bandwidth" || kind == "unit" {
		settings["test"] = verb + "_bw"
	}
	for name, value := range settings {
		if value != "" {
			_ = plan.Option(name).Set(&c.Spec, value) // The keys take only what the options do.
		}
	}
	c.Spec.Tagged, c.Spec.Verify = class == "tagged", chosen["test_type"] == "unit"

	counts := c.Spec.Completion == "counter" || c.Spec.Completion == "both"
	switch {
	case class != "" && !slices.Contains(classesOfVerb[verb], class):
		c.Invalid = fmt.Sprintf("%s is no function of the %s class", function, class)
	case u["rx_cq_bind_flags"] != nil && (!counts || u["rx_op_flags"] == nil && c.Spec.MessageFlag != "completion"):
		c.Invalid = "selective receive completion needs a counter, and FI_COMPLETION in rx_op_flags or msg_flags"
	}
	return c
}

// constants are the options that all of a set's cases share, and fi_ubertest's zeroes for absent axes.
func (u ubertestSet) constants() plan.Settings {
	joined := func(key string) string { return strings.Join(u[key], ",") }
	settings := plan.Settings{
		"transport": "ofi:" + joined("prov_name"), "size-set": "full",
		"operation": "min", "datatype": "int8", "threading": "unspec",
		"mode":    cmp.Or(strings.Trim(modeBits.Replace(joined("mode")), ","), "none"),
		"mr-mode": cmp.Or(joined("mr_mode"), "none"), "capabilities": joined("constant_caps"),
		"message-flag": joined("msg_flags"),
		"selective":    u.sides("cq_bind_flags"), "signalled": u.sides("op_flags"),
	}
	if u["test_flags"] != nil {
		settings["size-set"] = "quick"
	}
	return settings
}

func (u ubertestSet) sides(key string) string {
	switch sends, receives := u["tx_"+key] != nil, u["rx_"+key] != nil; {
	case sends && receives:
		return "both"
	case sends:
		return "tx"
	case receives:
		return "rx"
	}
	return ""
}

// A key is one of fi_ubertest's. Its values are kept in lower case and without their prefix, which
// for most is how bandscope's options spell them.
type key struct {
	name, prefix string
	// values is empty for a key that takes any text.
	values []string
	// zero is the value that fi_ubertest holds as 0, and so takes for the end of a list.
	zero   string
	single bool
}

var waits = strings.Fields("none unspec fd mutex_cond")

var keys = []key{
	{name: "node", single: true}, {name: "service", single: true}, {name: "prov_name", single: true},
	{name: "test_type", prefix: "FT_TEST_", values: strings.Fields("latency bandwidth unit")},
	{name: "test_class", prefix: "FT_CAP_", values: strings.Fields("msg tagged rma atomic")},
	{name: "class_function", prefix: "FT_FUNC_", values: plan.Option("function").Steps()},
	{name: "ep_type", prefix: "FI_EP_", values: plan.Option("endpoint").Steps()},
	{name: "av_type", prefix: "FI_AV_", values: plan.Option("address-vector").Steps()},
	{name: "comp_type", prefix: "FT_COMP_", values: strings.Fields("queue cntr all")},
	{name: "eq_wait_obj", prefix: "FI_WAIT_", values: waits, zero: "none"},
	{name: "cq_wait_obj", prefix: "FI_WAIT_", values: waits, zero: "none"},
	{name: "cntr_wait_obj", prefix: "FI_WAIT_", values: waits, zero: "none"},
	{name: "op", prefix: "FI_", values: plan.Option("operation").Steps(), zero: "min"},
	{name: "datatype", prefix: "FI_", values: plan.Option("datatype").Steps(), zero: "int8"},
	{name: "progress", prefix: "FI_PROGRESS_", values: strings.Fields("manual auto unspec"), zero: "unspec"},
	{name: "threading", prefix: "FI_THREAD_", values: plan.Option("threading").Steps(), zero: "unspec"},
	{name: "cq_format", prefix: "FI_CQ_FORMAT_", values: plan.Option("cq-format").Steps()},
	// Releases before 1.9 had the FT_MODE_ names, and some public files still do.
	{name: "mode", values: strings.Fields("fi_context fi_context2 fi_rx_cq_data ft_mode_all ft_mode_none")},
	{name: "mr_mode", prefix: "FI_MR_", values: strings.Fields("local virt_addr allocated prov_key raw")},
	{name: "constant_caps", prefix: "FI_",
		values: strings.Fields("msg tagged rma send recv read write remote_read remote_write directed_recv")},
	{name: "tx_cq_bind_flags", prefix: "FI_", values: []string{"selective_completion"}},
	{name: "rx_cq_bind_flags", prefix: "FI_", values: []string{"selective_completion"}},
	{name: "tx_op_flags", prefix: "FI_", values: []string{"completion"}},
	{name: "rx_op_flags", prefix: "FI_", values: []string{"completion"}},
	{name: "msg_flags", prefix: "FI_", values: plan.Option("message-flag").Steps(), single: true},
	{name: "test_flags", prefix: "FT_FLAG_", values: []string{"quicktest"}, single: true},
}

func findKey(name token) (key, error) {
	if at := slices.IndexFunc(keys, func(k key) bool { return strings.EqualFold(k.name, name.text) }); at >= 0 {
		return keys[at], nil
	}
	names := lists.Map(keys, func(k key) string { return k.name })
	return key{}, tomlfile.FaultAt(name.line, "%.64q is no key; the keys are %s", name.text, strings.Join(names, ", "))
}

func (k key) spell(value string) string { return k.prefix + strings.ToUpper(value) }

func (k key) read(word token) (string, error) {
	if k.values == nil {
		return word.text, nil
	}
	value, prefixed := strings.CutPrefix(strings.ToLower(word.text), strings.ToLower(k.prefix))
	if prefixed && slices.Contains(k.values, value) {
		return value, nil
	}
	choices := lists.Map(k.values, k.spell)
	return "", tomlfile.FaultAt(word.line, "%.64q is no value of %s, which takes %s", word.text, k.name, strings.Join(choices, ", "))
}
