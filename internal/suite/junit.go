package suite

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"
)

type junitCounts struct {
	Name     string  `xml:"name,attr"`
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Skipped  int     `xml:"skipped,attr"`
	Time     float64 `xml:"time,attr"`
}

type junitCause struct {
	Type    Verdict `xml:"type,attr"`
	Message string  `xml:"message,attr"`
}

type junitCase struct {
	Name    string      `xml:"name,attr"`
	Class   string      `xml:"classname,attr"`
	Time    string      `xml:"time,attr"`
	Failure *junitCause `xml:"failure"`
	Skipped *junitCause `xml:"skipped"`
	Output  string      `xml:"system-out,omitempty"`
}

// JUnit writes the tally as XML. A case that neither passed nor failed is skipped, with its verdict.
func (t *Tally) JUnit(w io.Writer, s *Suite) error {
	counts := junitCounts{Name: s.Name, Tests: len(t.Marks), Failures: t.Count(Failed), Skipped: len(t.Marks) - t.Count(Failed) - t.Count(Passed)}
	cases := make([]junitCase, len(t.Marks))
	for i, mark := range t.Marks {
		c := s.Case(mark.Index)
		cases[i] = junitCase{Name: fmt.Sprintf("%d %s", c.Index, c.Title()), Class: c.Set, Time: fmt.Sprintf("%.3f", mark.Took.Seconds()), Output: mark.Figures}
		counts.Time += float64(mark.Took.Milliseconds())
		switch mark.Verdict {
		case Passed:
			cases[i].Output = strings.TrimSpace(mark.Figures + "\n" + mark.Cause)
		case Failed:
			cases[i].Failure = &junitCause{Failed, mark.Cause}
		default:
			cases[i].Skipped = &junitCause{mark.Verdict, strings.TrimSuffix(mark.Verdict.Words()+": "+mark.Cause, ": ")}
		}
	}
	counts.Time /= 1000
	type junitSuite struct {
		junitCounts
		Cases []junitCase `xml:"testcase"`
	}
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suite junitSuite `xml:"testsuite"`
	}{junitCounts: counts, Suite: junitSuite{counts, cases}}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}
