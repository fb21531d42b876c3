package units

import (
	"math"
	"testing"
	"time"
)

func TestSpellings(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{BitRate(0), "0 b/s"},
		{BitRate(387.24e9), "387.2 Gb/s"},
		{BitRate(40e6), "40.00 Mb/s"},
		{BitRate(999.96e6), "1.000 Gb/s"},
		{BitRate(99.996e9), "100.0 Gb/s"},
		{BitRate(1.6e12), "1.600 Tb/s"},
		{MessageRate(0.5), "0.500 msg/s"},
		{MessageRate(12.5e6), "12.50 Mmsg/s"},
		{Duration(7), "7 ns"},
		{Duration(999.4), "999 ns"},
		{Duration(999.6), "1.00 µs"},
		{Duration(84_000), "84.0 µs"},
		{Duration(999_600), "1.00 ms"},
		{Duration(3600e9), "3600 s"},
		{Bytes(0), "0 B"},
		{Bytes(1023), "1023 B"},
		{Bytes(65536), "64 KiB"},
		{Bytes(65537), "64.00 KiB"},
		{Bytes(1536000), "1.465 MiB"},
		{Bytes(uint64(math.MaxUint64)), "16.00 EiB"},
		{Count(9999), "9999"},
		{Count(1_250_000), "1.250 M"},
		{Count(999_999), "1.000 M"},
		{Trimmed("1.50 µs"), "1.5 µs"},
		{Trimmed("100.0 Gb/s"), "100 Gb/s"},
		{Trimmed("100 ns"), "100 ns"},
		{Trimmed("10.0.0.10"), "10.0.0.10"},
		{Brief(12.54e9), "12.5G"},
		{BriefDuration(0), "0"},
		{BriefDuration(1540), "1.5µs"},
		{BriefDuration(10_000), "10µs"},
		{Clock(65 * time.Second), "01:05"},
		{Clock(2*time.Hour + 65*time.Second), "2:01:05"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
