package doctor

import (
	"strings"
	"testing"

	"github.com/bandscope/bandscope/engine/model"
)

func TestEachClockSource(t *testing.T) {
	for _, c := range []struct {
		source                  string
		unmeasured, quick, slow Status
		fix                     string
	}{
		{"", Unknown, Unknown, Unknown, ""},
		{"tsc", Pass, Pass, Pass, ""},
		{"kvm-clock", Unknown, Pass, Warn, "hypervisor"},
		{"xen", Unknown, Pass, Warn, "hypervisor"},
		{"hyperv_clocksource_tsc_page", Pass, Pass, Warn, "hypervisor"},
		{"hyperv_clocksource_msr", Warn, Warn, Warn, "hypervisor"},
		{"hpet", Warn, Warn, Warn, "gave up tsc"},
		{"acpi_pm", Warn, Warn, Warn, "gave up tsc"},
		{"jiffies", Warn, Warn, Warn, "gave up tsc"},
		{"refined-jiffies", Warn, Warn, Warn, "gave up tsc"},
		{"arch_sys_counter", Pass, Pass, Warn, "erratum"},
		{"a_new_one", Unknown, Pass, Warn, "dmesg"},
	} {
		for measured, want := range map[*bool]Status{nil: c.unmeasured, new(false): c.quick, new(true): c.slow} {
			host := *newScene().host
			host.ClockSource, host.ClockSystemCall = c.source, measured
			got := clockFinding(host)
			if got.Status != want || want == Warn && !strings.Contains(got.Fix, c.fix) {
				t.Errorf("%q: got %+v, want %v", c.source, got, want)
			}
		}
	}
}

func clockFinding(host model.Host) Finding {
	for _, finding := range Examine(host) {
		if finding.Check == "clock-source" {
			return finding
		}
	}
	return Finding{}
}
