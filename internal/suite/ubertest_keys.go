package suite

import (
	"slices"
	"strings"

	"github.com/bandscope/bandscope/internal/plan"
)

// A key is one of fi_ubertest's. Its values are kept in lower case and without their prefix, which
// for most is how bandscope's options spell them.
type key struct {
	name, prefix string
	// values is empty for a key that takes any text.
	values []string
	// zero is the value that stock holds as 0, and so takes for the end of a list.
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
	{name: "constant_caps", prefix: "FI_", values: strings.Fields("msg tagged rma send recv read write remote_read remote_write directed_recv")},
	{name: "tx_cq_bind_flags", prefix: "FI_", values: []string{"selective_completion"}},
	{name: "rx_cq_bind_flags", prefix: "FI_", values: []string{"selective_completion"}},
	{name: "tx_op_flags", prefix: "FI_", values: []string{"completion"}},
	{name: "rx_op_flags", prefix: "FI_", values: []string{"completion"}},
	{name: "msg_flags", prefix: "FI_", values: plan.Option("message-flag").Steps(), single: true},
	{name: "test_flags", prefix: "FT_FLAG_", values: []string{"quicktest"}, single: true},
}

func findKey(name token) (key, error) {
	names := make([]string, len(keys))
	for i, k := range keys {
		if strings.EqualFold(k.name, name.text) {
			return k, nil
		}
		names[i] = k.name
	}
	return key{}, faultAt(name.line, "%.64q is no key; the keys are %s", name.text, strings.Join(names, ", "))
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
	choices := make([]string, len(k.values))
	for i, value := range k.values {
		choices[i] = k.spell(value)
	}
	return "", faultAt(word.line, "%.64q is no value of %s, which takes %s", word.text, k.name, strings.Join(choices, ", "))
}
