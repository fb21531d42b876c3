package units

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bandscope/bandscope/internal/lists"
)

// mostDigits keeps a number within what every reader of ranges takes.
const mostDigits = 9

// HostRanges writes names as Slurm and `bandscope mesh` read them, as in "gpu[01-04,07],login". Only a number at a name's
// end varies, since Slurm 22.05 refuses anything after the last bracket.
func HostRanges(names []string) string {
	var words []string
	for _, alike := range lists.GroupBy(lists.Distinct(names), stemOf) {
		if stem := stemOf(alike[0]).text; len(alike) == 1 {
			words = append(words, alike[0])
		} else {
			words = append(words, stem+"["+spans(lists.Map(alike, func(name string) string { return name[len(stem):] }))+"]")
		}
	}
	return strings.Join(words, ",")
}

// A stem is a name without its last number, or a whole name that can be in no range.
type stem struct {
	text  string
	whole bool
}

func stemOf(name string) stem {
	text := strings.TrimRight(name, "0123456789")
	// Brackets hold an IPv6 address.
	if digits := len(name) - len(text); digits == 0 || digits > mostDigits || strings.ContainsAny(name, "[]") {
		return stem{name, true}
	}
	return stem{text, false}
}

// spans joins the numbers that follow each other. All of a span are as wide as its first, or need no padding.
func spans(numbers []string) string {
	slices.SortFunc(numbers, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	var words []string
	for len(numbers) > 0 {
		word, count := numbers[0], 1
		first, _ := strconv.Atoi(word)
		for count < len(numbers) && numbers[count] == fmt.Sprintf("%0*d", len(word), first+count) {
			count++
		}
		if count > 1 {
			word += "-" + numbers[count-1]
		}
		words, numbers = append(words, word), numbers[count:]
	}
	return strings.Join(words, ",")
}
