package perftest

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"github.com/bandscope/bandscope/internal/engine/peer/perftest"
	"github.com/bandscope/bandscope/internal/engine/spec"
)

// invocation is one command line.
type invocation struct {
	perftest.Options
	gpuFlags
	vendorFlags
	rawFlags
	flags *pflag.FlagSet

	help, version                       bool
	duration, margin, linger, gap, node int
	endless, noPeak, both, cpu, cycles  bool
	histogram, unsorted, json, warmUp   bool
	multicast, checks                   bool
	warnings                            []string
	link                                string
	output, jsonFile                    string
	rateUnits, rateType                 string
	rate                                float64
	leastBandwidth, leastRate           floor
}

func (v *invocation) verb() string { return spec.Verb(&v.Spec) }

func (v *invocation) latency() bool { return spec.IsLatency(&v.Spec) }

func (v *invocation) fetches() bool { return spec.Fetches(&v.Spec) }

func (v *invocation) receives() bool {
	return v.verb() == "send" || v.Spec.Immediate != nil || v.Spec.Verify && v.verb() == "write"
}

func (v *invocation) timed() bool { return v.flags.Changed("duration") && !v.endless }

func (v *invocation) raw() bool { return v.Spec.Transport == "raw" }

// parse reads the arguments of a program.
func parse(program string, arguments []string) (*invocation, error) {
	v := &invocation{flags: pflag.NewFlagSet(program, pflag.ContinueOnError)}
	v.Spec.Test = strings.TrimPrefix(program, "ib_")
	rawTest, isRaw := rawTests[program]
	if isRaw {
		v.Spec.Test, v.Spec.Transport = rawTest, "raw"
		v.Knobs.Frames.Task = rawTasks[program]
	}
	switch err := v.readFlags(arguments); {
	case err != nil || v.help || v.version:
		return v, err
	case v.flags.NArg() > 1:
		return v, fmt.Errorf("%q is one argument too many: only the server's name follows the flags", v.flags.Arg(1))
	case isRaw && v.flags.Changed("connection"):
		return v, errors.New("a raw Ethernet test takes no -c")
	}
	v.Server = v.flags.Arg(0)
	v.passOver()
	if err := v.check(); err != nil {
		return v, err
	}
	v.complete()
	if isRaw {
		return v, v.completeRaw()
	}
	return v, nil
}

func (v *invocation) readFlags(arguments []string) error {
	v.flags.SetOutput(io.Discard)
	v.declare()
	v.acceptPrefixes()
	return inPlainWords(v.flags.Parse(arguments))
}
