package perftest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

func otherAccelerator(name string) string {
	return "buffers can be in host, CUDA or ROCm memory, but not in the memory of " + name
}

// unsupported has the flags of perftest that no program here takes, by their reason.
var unsupported = []struct{ flags, reason string }{
	{"use_musa use_musa_bus_id use_musa_dmabuf use_musa_pcie_mapping", otherAccelerator("Moore Threads' GPUs")},
	{"use_neuron use_neuron_dmabuf", otherAccelerator("AWS Neuron devices")},
	{"use_hl", otherAccelerator("Habana's accelerators")},
	{"use_mlu use_mlu_dmabuf", otherAccelerator("Cambricon's MLUs")},
	{"use_opencl opencl_platform_id", otherAccelerator("OpenCL devices")},
	{"use_ib_dm_dmabuf", otherAccelerator("the card itself") + "; to keep the payload off PCIe, give --use-null-mr"},
	{"gpu_touch", "it runs a kernel on the GPU, and bandscope has no code for GPUs"},
	{
		"aes_xts encrypt_on_tx sig_before aes_block_size kek_path credentials_path data_enc_keys_number " +
			"data_enc_key_app_path",
		"bandscope loads no keys into a card, so it cannot measure the card's encryption",
	},
	{"sig_offload", "bandscope sets up no T10-DIF signatures in a card; --data_validation checks the payload"},
}

// whyNot gives the reason why a program lacks a flag of perftest's, or "" if perftest has no such flag.
func whyNot(name string) string {
	for _, each := range unsupported {
		if slices.Contains(strings.Fields(each.flags), name) {
			return each.reason
		}
	}
	if declared("raw", name) != nil {
		return "it is for the raw_ethernet_ programs"
	}
	return ""
}

// declared finds a flag of the programs for a transport, by its name or its letter.
func declared(transport, name string) *pflag.Flag {
	v := &invocation{flags: pflag.NewFlagSet("", pflag.ContinueOnError)}
	v.Spec.Transport = transport
	v.declare()
	if len(name) == 1 {
		return v.flags.ShorthandLookup(name)
	}
	return v.flags.Lookup(name)
}

// takes says what the flags take whose value is more than a whole number of things.
var takes = map[string]string{
	"duration":      "whole seconds without a unit, as in -D 10",
	"margin":        "whole seconds without a unit, as in -f 2",
	"wait_destroy":  "whole seconds without a unit",
	"latency_gap":   "whole microseconds without a unit",
	"rate_limit":    "a number, whose unit --rate_units gives",
	"limit_bw":      "a number, in the report's unit",
	"limit_msgrate": "a number, of millions of messages a second",
}

// inPlainWords rewrites what the parser says of an unknown flag or of a bad number.
func inPlainWords(err error) error {
	if unknown, is := errors.AsType[*pflag.NotExistError](err); is {
		name, dashes := unknown.GetSpecifiedName(), "--"
		if len(name) == 1 {
			dashes = "-"
		}
		if reason := whyNot(name); reason != "" {
			return fmt.Errorf("%s%s is not supported: %s", dashes, name, reason)
		}
		return fmt.Errorf("%s%s is not supported; --help lists the flags that are", dashes, name)
	}
	invalid, is := errors.AsType[*pflag.InvalidValueError](err)
	if !is || !errors.Is(err, strconv.ErrSyntax) && !errors.Is(err, strconv.ErrRange) {
		return err
	}
	flag := invalid.GetFlag()
	spelling := "--" + flag.Name
	if flag.Shorthand != "" {
		spelling = "-" + flag.Shorthand
	}
	if errors.Is(err, strconv.ErrRange) {
		return fmt.Errorf("%s cannot take a number as large as %q", spelling, invalid.GetValue())
	}
	wanted := cmp.Or(takes[flag.Name], "a whole number")
	if flag.NoOptDefVal != "" {
		wanted = "no value"
	}
	return fmt.Errorf("%s takes %s, and not %q", spelling, wanted, invalid.GetValue())
}
