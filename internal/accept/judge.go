package accept

import (
	"fmt"
	"slices"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/units"
)

// Judge is the only judge of an acceptance. It writes the Conclusion and each host's verdict, from the hosts and the
// steps alone.
func (a *Acceptance) Judge() {
	q := newInquiry(a)
	q.weigh()
	a.Conclusion = Conclusion{Unjudged: q.unjudged(), NotTested: q.notTested(), Findings: []Finding{}}
	faults := q.faults()
	a.Findings = append(a.Findings, lists.Map(faults, q.finding)...)
	faulty := q.partHosts(lists.Filter(faults, (*fault).fails))
	a.Verdict, a.Brief = model.VerdictPassed, a.brief(faulty)
	if a.Failures() > 0 || a.Unjudged != nil {
		a.Verdict = model.VerdictFailed
	}
}

// weigh takes the causes before the symptoms, and what is one card's before what may be either of two's.
func (q *inquiry) weigh() {
	q.weighHosts()
	var surveys []*survey
	for _, step := range q.Steps {
		q.weighSubnet(step.Checks)
		if len(step.Meshes) > 0 {
			surveys = append(surveys, q.survey(step))
		}
	}
	paired := lists.FlatMap(surveys, q.weighBlames)
	paired = append(paired, q.weighSetbacks()...)
	paired = append(paired, lists.FlatMap(surveys, q.weighMisses)...)
	q.weighPairs(paired)
	for _, s := range surveys {
		q.doubtMeshes(s)
	}
	for _, step := range q.Steps {
		q.doubtCards(step)
	}
}

// partHosts returns how many are faulty. A host that suffers from a fault that may lie elsewhere is not among them.
func (q *inquiry) partHosts(failing []*fault) int {
	isFaulty := make([]bool, len(q.Hosts))
	for _, f := range failing {
		for _, host := range f.hosts() {
			isFaulty[host], q.unproven[host] = isFaulty[host] || f.scope == own, true
		}
	}
	var sound, faulty, unproven []int
	for i := range q.Hosts {
		switch host := &q.Hosts[i]; {
		case isFaulty[i]:
			host.Verdict, faulty = model.VerdictFailed, append(faulty, i)
		case q.unproven[i]:
			host.Verdict, unproven = "", append(unproven, i)
		default:
			host.Verdict, sound = model.VerdictPassed, append(sound, i)
		}
	}
	q.Sound, q.Faulty, q.Unproven = q.ranges(sound), q.ranges(faulty), q.ranges(unproven)
	return len(faulty)
}

// Failures counts the findings that fail the cluster. One that failed without any has left something unjudged.
func (c Conclusion) Failures() int {
	return lists.Count(c.Findings, func(f Finding) bool { return f.Status == doctor.Fail })
}

// An Outcome is a verdict in a word for people. It tells a cluster with a fault from one that was not shown to be sound.
type Outcome string

// The outcomes. All but the first have failed.
const (
	Passed     Outcome = "PASSED"
	Failed     Outcome = "FAILED"
	Unfinished Outcome = "UNFINISHED"
	Unsure     Outcome = "UNSURE"
)

// Outcome goes by the latest judging.
func (a *Acceptance) Outcome() Outcome {
	switch {
	case a.Verdict == model.VerdictPassed:
		return Passed
	case a.Failures() > 0:
		return Failed
	case !a.Finished():
		return Unfinished
	}
	return Unsure
}

func (a *Acceptance) brief(faulty int) string {
	hosts, failures := units.Several(len(a.Hosts), "host"), a.Failures()
	var words, doubts string
	switch {
	case faulty > 0:
		words = fmt.Sprintf("%s on %d of %s", units.Several(failures, "finding"), faulty, hosts)
	case failures > 0:
		words = units.Several(failures, "finding") + " among " + hosts
	case a.Unjudged != nil:
		words = hosts
	default:
		words = fmt.Sprintf("%d of %s sound", len(a.Hosts), hosts)
	}
	hadTraffic := func(step Step) bool { return slices.Contains(trafficSteps, step.Name) && step.State != Skipped }
	if a.Unjudged != nil {
		doubts = "not all judged"
	} else if failures == 0 && !slices.ContainsFunc(a.Steps, hadTraffic) {
		doubts = "but no traffic was sent"
	}
	return report.Join(", ", words, doubts, units.SeveralIfAny(len(a.Findings)-failures, "warning"))
}
