package doctor

import (
	"slices"

	"github.com/bandscope/bandscope/engine/model"
)

var (
	// slowClockSources have no vDSO path, so that each reading of the time is a system call.
	slowClockSources = []string{
		"hpet", "acpi_pm", "pit", "jiffies", "refined-jiffies", "hyperv_clocksource_msr", "arch_mem_counter",
	}
	// usuallyQuickClockSources lose that path only on a few processors and hypervisors.
	usuallyQuickClockSources = []string{"arch_sys_counter", "hyperv_clocksource_tsc_page"}
)

// checkClockSource goes by what the host measured where the name does not tell. kvm-clock and xen have a vDSO
// path only if the hypervisor vouches for the TSC.
func checkClockSource(host model.Host) verdict {
	source, measured := host.ClockSource, host.ClockSystemCall
	named := "the clock source is " + source
	switch {
	case source == "":
		return verdict{Unknown, "the clock source cannot be read", ""}
	case source == "tsc":
		return verdict{Pass, named, ""}
	case slices.Contains(slowClockSources, source), measured != nil && *measured:
		return verdict{Warn, named + ", which needs a system call for each reading and so adds to every latency sample",
			clockRemedy(source)}
	case measured != nil, slices.Contains(usuallyQuickClockSources, source):
		return verdict{Pass, named, ""}
	}
	return verdict{Unknown, named + ", and it was not measured whether that needs a system call on this host", ""}
}

func clockRemedy(source string) string {
	switch source {
	case "kvm-clock", "xen", "hyperv_clocksource_msr", "hyperv_clocksource_tsc_page":
		return "have the hypervisor give this guest an invariant TSC, and boot with clocksource=tsc"
	case "arch_sys_counter", "arch_mem_counter":
		return "look in dmesg for what arch_timer says of an erratum, and remove any clocksource= from the command line"
	}
	return "look in dmesg for why the kernel gave up tsc, and remove any clocksource= from its command line"
}
