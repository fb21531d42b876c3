package lists

import (
	"reflect"
	"strings"
	"testing"
)

func TestOrderIsKept(t *testing.T) {
	words := []string{"b1", "a1", "b2", "c1", "a2"}
	initial := func(word string) byte { return word[0] }
	isFirst := func(word string) bool { return word[1] == '1' }
	for name, test := range map[string]struct{ got, want any }{
		"Map":            {Map(words[:2], strings.ToUpper), []string{"B1", "A1"}},
		"Map of none":    {Map(words[:0], strings.ToUpper), []string(nil)},
		"Filter":         {Filter(words, isFirst), []string{"b1", "a1", "c1"}},
		"GroupBy":        {GroupBy(words, initial), [][]string{{"b1", "b2"}, {"a1", "a2"}, {"c1"}}},
		"DistinctBy":     {DistinctBy(words, initial), []string{"b1", "a1", "c1"}},
		"FlatMap":        {FlatMap([]string{"b a", "", "c"}, strings.Fields), []string{"b", "a", "c"}},
		"NonZero":        {NonZero([]int{2, 0, 1}), []int{2, 1}},
		"First":          {First(words[2:], isFirst), "c1"},
		"First of none":  {First(words[4:], isFirst), ""},
		"Count":          {Count(words, isFirst), 3},
		"CountBy":        {CountBy(words, initial), map[byte]int{'a': 2, 'b': 2, 'c': 1}},
		"PlacesBy":       {PlacesBy(words, initial), map[byte]int{'a': 4, 'b': 2, 'c': 3}},
		"Set":            {Set([]int{2, 1, 2}), map[int]bool{1: true, 2: true}},
		"Distinct":       {Distinct([]int{2, 1, 2}), []int{2, 1}},
		"SortedDistinct": {SortedDistinct([]int{2, 1, 2}), []int{1, 2}},
		"UpTo":           {UpTo(3), []int{0, 1, 2}},
		"UpTo none":      {UpTo(0), []int(nil)},
	} {
		if !reflect.DeepEqual(test.got, test.want) {
			t.Errorf("%s: got %#v, want %#v", name, test.got, test.want)
		}
	}
}
