package export

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/junit"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
)

// junitOfAll writes meshes and acceptances as XML, with a case for each verdict and one for each host. It has a failure
// if and only if a verdict is failed.
func junitOfAll(w io.Writer, records []history.Record) error {
	if lists.Count(records, isCluster) < len(records) {
		return errors.New("a report in JUnit is of meshes or acceptances; `bandscope suite --junit FILE` writes a suite's")
	}
	file, err := junit.Marshal("bandscope", lists.Map(records, func(r history.Record) junit.Suite {
		return clusterOf(r).junit()
	})...)
	if err == nil {
		_, err = w.Write(file)
	}
	return err
}

func (f finding) isFailure() bool { return f.Status == doctor.Fail }

func (c *cluster) junit() junit.Suite {
	kind := plain(string(c.record.Kind)).Text
	whole := junit.Case{Name: "verdict", Class: kind, Output: aboutRun(c.record)}
	if verdictOf(c.record) == model.VerdictFailed {
		lines := append(lists.Map(c.findings, func(f clusterFinding) string { return f.Summary }), c.doubts...)
		whole.Failure = &junit.Cause{Type: "failed", Message: "failed" + c.brief, Detail: strings.Join(lines, "\n")}
	}
	cases := slices.Concat([]junit.Case{whole}, c.checks)
	byHost := map[string][]clusterFinding{}
	for _, f := range c.findings {
		for _, name := range f.hosts {
			byHost[name] = append(byHost[name], f)
		}
		if len(f.hosts) == 0 {
			cases = append(cases, caseOf(f.Summary, kind+".findings", []clusterFinding{f}, f.isFailure()))
		}
	}
	for _, host := range c.hosts {
		one := caseOf(text.Printable(host.name), kind+".hosts", byHost[host.name], host.verdict == model.VerdictFailed)
		if host.verdict == "" {
			one.Skipped = &junit.Cause{Type: "unproven", Message: "it is neither known to be sound nor at fault"}
		}
		cases = append(cases, one)
	}
	name := kind
	if c.record.Mesh != nil {
		name = history.Title(c.record.Header)
	}
	return junit.Suite{Name: name, Cases: cases}
}

// caseOf has the findings as its failure, or else as its output.
func caseOf(name, class string, findings []clusterFinding, failed bool) junit.Case {
	one, words := junit.Case{Name: name, Class: class}, strings.Join(lists.Map(findings, clusterFinding.words), "\n\n")
	switch {
	case !failed:
		one.Output = words
	case len(findings) == 0:
		one.Failure = &junit.Cause{Type: "failed", Message: "it is at fault"}
	default:
		one.Failure = &junit.Cause{Type: text.Printable(findings[0].kind), Message: findings[0].Summary, Detail: words}
	}
	return one
}

func (f clusterFinding) words() string {
	// A finding on every host is repeated for each, and so must not list them.
	where := lists.Map(f.Where, func(each fact) string { return each.Name + ": " + clipped(each.Value, 200) })
	return report.Join("\n", slices.Concat([]string{string(f.Status) + ": " + f.Summary}, where,
		lists.Map(f.Evidence, fact.words),
		[]string{report.Known("Fix: %s", f.Fix), report.Known("Test again: %s", clipped(f.Command, 1000))})...)
}
