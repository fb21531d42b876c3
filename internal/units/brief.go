package units

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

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
