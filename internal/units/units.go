// Package units writes quantities for people. Each kind keeps its number of digits, so that a
// figure stays still while it changes.
package units

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Whole is any of the types in which things are counted.
type Whole interface{ ~int | ~int64 | ~uint64 }

// BitRate writes bits a second in four digits and powers of ten, such as "387.2 Gb/s".
func BitRate(bitsPerSecond float64) string {
	return scaled(bitsPerSecond, 4, 1000, " b/s", " kb/s", " Mb/s", " Gb/s", " Tb/s")
}

// ByteRate writes bits a second as MiB/s, which is what perftest prints.
func ByteRate(bitsPerSecond float64) string {
	if mebibytes := bitsPerSecond / (8 << 20); mebibytes >= 1000 {
		return strconv.FormatFloat(mebibytes, 'f', 0, 64) + " MiB/s"
	}
	return scaled(bitsPerSecond/(8<<20), 4, 1, " MiB/s")
}

// MessageRate writes messages a second in four digits, such as "12.50 Mmsg/s".
func MessageRate(perSecond float64) string {
	return scaled(perSecond, 4, 1000, " msg/s", " kmsg/s", " Mmsg/s", " Gmsg/s")
}

// Duration writes nanoseconds in three digits, such as "84.0 µs".
func Duration(nanoseconds float64) string {
	if nanoseconds < 999.5 {
		return strconv.FormatFloat(nanoseconds, 'f', 0, 64) + " ns"
	}
	return scaled(nanoseconds/1000, 3, 1000, " µs", " ms", " s")
}

// Bytes writes a size in binary units: "64 KiB" when that is exact, and otherwise "1.465 MiB".
func Bytes[N Whole](n N) string {
	suffixes := []string{" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"}
	exact, power := n, 0
	for exact != 0 && exact%1024 == 0 {
		exact /= 1024
		power++
	}
	if exact < 1024 {
		return strconv.FormatInt(int64(exact), 10) + suffixes[power]
	}
	return scaled(float64(n), 4, 1024, suffixes...)
}

// Count writes a number in full below ten thousand, and otherwise in four digits, such as "1.250 M".
func Count[N Whole](n N) string {
	if n < 10_000 {
		return strconv.FormatInt(int64(n), 10)
	}
	return scaled(float64(n), 4, 1000, "", " k", " M", " G", " T", " P", " E")
}

// Several writes an exact count with its noun, such as "1 message" or "12 messages".
func Several[N Whole](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.FormatInt(int64(n), 10) + " " + noun
}

// SeveralIfAny is Several, but empty for none, so that a list of counts can leave it out.
func SeveralIfAny(n int, noun string) string {
	if n == 0 {
		return ""
	}
	return Several(n, noun)
}

// scaled rounds before it settles on a unit, so that 999.96 becomes 1.000 of the next.
func scaled(value float64, digits int, base float64, suffixes ...string) string {
	for len(suffixes) > 1 && rounded(value, digits) >= base {
		value /= base
		suffixes = suffixes[1:]
	}
	value = rounded(value, digits)
	if value == 0 {
		return "0" + suffixes[0]
	}
	whole, _, _ := strings.Cut(strconv.FormatFloat(math.Abs(value), 'f', -1, 64), ".")
	return strconv.FormatFloat(value, 'f', max(0, digits-len(whole)), 64) + suffixes[0]
}

func rounded(value float64, digits int) float64 {
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64) // It reads what it wrote.
	return value
}

// Trimmed drops the zeros that only keep a quantity still: "1.50 µs" becomes "1.5 µs".
func Trimmed(quantity string) string {
	number, unit, hasUnit := strings.Cut(quantity, " ")
	if !hasUnit || !strings.Contains(number, ".") {
		return quantity
	}
	return strings.TrimSuffix(strings.TrimRight(number, "0"), ".") + " " + unit
}

// Brief writes a number in three digits and no unit, such as "12.5G", to fit an axis.
func Brief(value float64) string {
	prefixes := []string{"", "k", "M", "G", "T"}
	for value >= 999.5 && len(prefixes) > 1 {
		value, prefixes = value/1000, prefixes[1:]
	}
	if value < 0.1 {
		return strconv.FormatFloat(math.Round(value*1000)/1000, 'f', -1, 64)
	}
	return strconv.FormatFloat(value, 'g', 3, 64) + prefixes[0]
}

// BriefDuration writes nanoseconds in two digits, such as "1.5µs", to fit an axis.
func BriefDuration(nanoseconds float64) string {
	if nanoseconds < 1 {
		return "0"
	}
	step := math.Pow(10, math.Floor(math.Log10(nanoseconds))-1)
	return strings.ReplaceAll(Trimmed(Duration(math.Round(nanoseconds/step)*step)), " ", "")
}

// Clock writes a time as "01:05" or "2:01:05".
func Clock(elapsed time.Duration) string {
	seconds := int(elapsed.Seconds())
	if elapsed >= time.Hour {
		return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	}
	return fmt.Sprintf("%02d:%02d", seconds/60, seconds%60)
}

// Ranges writes numbers as "1-3,7".
func Ranges(numbers []int) string {
	var parts []string
	for first := 0; first < len(numbers); {
		last := first
		for last+1 < len(numbers) && numbers[last+1] == numbers[last]+1 {
			last++
		}
		part := strconv.Itoa(numbers[first])
		if last > first {
			part += "-" + strconv.Itoa(numbers[last])
		}
		parts, first = append(parts, part), last+1
	}
	return strings.Join(parts, ",")
}
