package compare

import (
	"fmt"
	"strconv"
	"strings"
)

// Gate is the outcome of --fail-below.
type Gate struct {
	Below  float64 `json:"below"`
	Failed bool    `json:"failed"`
	Reason string  `json:"reason"`
}

// ParseShare reads "0.95" or "95%".
func ParseShare(text string) (float64, error) {
	// Above this, a bare number is far more likely a percentage without its sign than a wish.
	const highestBare = 10
	number, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	share, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	switch {
	case err != nil || !(share > 0 && share < 1e6):
		return 0, fmt.Errorf("%q is not a share of A's performance, such as 0.95 or 95%%", text)
	case isPercent:
		return share / 100, nil
	case share > highestBare:
		return 0, fmt.Errorf("%s would ask for %[1]s times A's performance; for a percentage, write %[1]s%%", number)
	}
	return share, nil
}

// FailBelow sets Gate. It fails when B's performance is below a share of A's, unless that may be noise.
func (c *Comparison) FailBelow(share float64) {
	c.Gate = &Gate{Below: share}
	const rounding = 1e-12 // of the logarithms that the ratio went through
	has, bar := fmt.Sprintf("B has %.4g%% of A's performance", 100*c.Performance), fmt.Sprintf("%.4g%%", 100*share)
	switch {
	case c.Performance >= share-rounding:
		c.Gate.Reason = "passed: " + has + ", which is not below " + bar
	case c.High == 0:
		c.Gate.Failed, c.Gate.Reason = true, "failed: "+has+", below "+bar+"; with too few runs for an interval, the ratio alone decides"
	case c.Clear:
		c.Gate.Failed, c.Gate.Reason = true, "failed: "+has+", below "+bar+", and the interval leaves out 1"
	default:
		c.Gate.Reason = "passed: " + has + ", below " + bar + ", but the interval includes 1, so that may be noise"
	}
}
