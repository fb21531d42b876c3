package drift

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/compare"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/units"
)

// FailBelow sets the Gate as it is set for runs, with each figure of each card as a point. It fails when B has
// failed, lacks a figure of A, or is anywhere below a share of A's performance. An error means that there is no answer.
func (c *Comparison) FailBelow(share float64) error {
	const rounding = 1e-12
	if c.Unlike != "" {
		c.ungateable = fmt.Errorf("%q and %q measure different things (%s)", c.A.Name, c.B.Name, c.Unlike)
	}
	if c.ungateable != nil {
		return fmt.Errorf("%w, so --fail-below cannot judge them", c.ungateable)
	}
	points := lists.FlatMap(measures, c.shifts)
	slices.SortStableFunc(points, func(x, y Shift) int { return cmp.Compare(x.Performance, y.Performance) })
	below, _ := slices.BinarySearchFunc(points, share-rounding, func(s Shift, bar float64) int {
		return cmp.Compare(s.Performance, bar)
	})
	worst := func(verdict string, count int, against string) string {
		return fmt.Sprintf("%s: %d of %s; at %s, B has %.4g%% of A's performance, %s %.4g%%", verdict, count,
			units.Several(len(points), "figure"), points[0].name(points[0].Figure), 100*points[0].Performance, against, 100*share)
	}
	gate := &compare.Gate{Below: share, Failed: true}
	switch onlyA, onlyB := c.unpaired(); {
	case len(points)+len(onlyA) == 0:
		return fmt.Errorf("%q is no evidence: it has no figure", c.A.Name)
	case below > 0:
		gate.Reason = worst("failed", below, "below")
	case c.B.Verdict != model.VerdictPassed:
		gate.Reason = "failed: B did not pass: " + c.B.Brief
	case onlyA != nil:
		gate.Reason = fmt.Sprintf("failed: B lacks %s of A, such as %s", units.Several(len(onlyA), "figure"), onlyA[0])
	case onlyB != nil:
		return fmt.Errorf("%q lacks %s that %q has, such as %s, so --fail-below cannot judge them all",
			c.A.Name, units.Several(len(onlyB), "figure"), c.B.Name, onlyB[0])
	default:
		gate.Failed, gate.Reason = false, worst("passed", len(points), "which is not below")
	}
	c.Gate = gate
	return nil
}

func (p place) name(figure string) string { return report.Join(" ", p.Host, p.Card, figure) }

// unpaired names the figures that only one side has.
func (c *Comparison) unpaired() (onlyA, onlyB []string) {
	for _, host := range c.hosts {
		for _, card := range host.cards {
			for _, m := range measures {
				a, b := c.figures(m, host, card)
				switch inA, inB := a > 0, b > 0; {
				case inA && !inB:
					onlyA = append(onlyA, card.name(m.name))
				case inB && !inA:
					onlyB = append(onlyB, card.name(m.name))
				}
			}
		}
	}
	return onlyA, onlyB
}
