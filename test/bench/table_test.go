package main

import (
	"context"
	"errors"
	"strings"
	"testing"
)

func TestVerdicts(t *testing.T) {
	for _, test := range []struct {
		target target
		ratios []float64
		want   string
	}{
		{within(0.5), []float64{0.5, 1.004, 2}, "met"},
		{within(0.5), []float64{0.994}, "short"},
		{atLeast(1), []float64{9, 0.9, 0.9}, "short"},
		{atLeast(1), []float64{0.75, 1.25}, "met"},
		{atMost(1), []float64{1, 1, 1.01}, "met"},
		{always(atMost(1)), []float64{1, 1, 1.01}, "short"},
		{always(equal), []float64{1, 1, 0.999999}, "short"},
	} {
		if got := test.target.verdict(test.ratios); got != test.want {
			t.Errorf("%v against %q: %s, want %s", test.ratios, test.target.text, got, test.want)
		}
	}
}

func TestOnlyAFailedToolFailsTheRun(t *testing.T) {
	broken := func(context.Context, *tools) (float64, error) { return 0, errors.New("no device") }
	for _, test := range []struct {
		ours  figureFunc
		row   string
		fails bool
	}{
		{fixed(1), "| case | 1 | stock | 2 | 0.5000 | 0.5000 to 0.5000 | at most 0.4 | short |", false},
		{broken, "| failed |", true},
		// An absent figure reads as 0, which must not pass for "at most".
		{fixed(0), "| failed |", true},
	} {
		c := benchCase{name: "case", against: "stock", format: "%.0f", target: atMost(0.4), round: inTurn(test.ours, fixed(2))}
		var table strings.Builder
		err := report(t.Context(), &table, &tools{}, []benchCase{c}, 3)
		if (err != nil) != test.fails || !strings.Contains(table.String(), test.row) {
			t.Errorf("got %v and\n%s\nwant failure %v and %q", err, &table, test.fails, test.row)
		}
	}
}
