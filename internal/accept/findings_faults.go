package accept

import (
	"cmp"
	"slices"

	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/lists"
)

// A clue is one thing that one step saw.
type clue struct {
	step   StepName
	kind   string
	status doctor.Status
	at     place
	// summary and fix are the finding's, if this clue leads it.
	summary, fix, evidence string
	// trial is the traffic that showed it, if any did.
	trial *trial
	// ways says whether its card fell short in sending, and in receiving. One of two cards has neither.
	ways [2]bool
	// hop is the PCIe link that it is about, if other cards may share that.
	hop string
}

// A trial is traffic that fell short.
type trial struct {
	from, to place
	// figure is what it gave, line what it could have, and goal the figure that would do. Each may be zero.
	figure, line, goal float64
	// outlier means that it stood out from the others, and did not only miss a goal.
	outlier bool
	limit   string
}

// A scope says what a fault's places have to do with it.
type scope int

const (
	// own means that they are at fault.
	own scope = iota
	// between means that it lies in one of them, or on the way from one to another.
	between
	// elsewhere means that they only suffer from it.
	elsewhere
)

// A fault gathers the clues that have one cause. The first leads.
type fault struct {
	clues  []clue
	scope  scope
	places []place
	// ports are the switches' ports that it is about, and part is its words for them.
	ports []string
	part  string
	// everywhere means that most hosts have it.
	everywhere bool
}

func (f *fault) lead() clue { return f.clues[0] }

func (f *fault) kind() string { return f.lead().kind }

func (f *fault) fails() bool { return f.lead().status == doctor.Fail }

// add lets the worst clue lead, but a symptom never leads its cause: it only makes that fail.
func (f *fault) add(c clue) {
	f.clues = append(f.clues, c)
	lead := f.lead()
	if isSymptom(c.kind) && !isSymptom(lead.kind) {
		f.clues[0].status = doctor.Fail
	} else if cmp.Or(c.status.Rank()-lead.status.Rank(), rankOf(c.kind)-rankOf(lead.kind)) < 0 {
		f.clues[0], f.clues[len(f.clues)-1] = c, lead
	}
}

func (f *fault) merge(other *fault) {
	for _, c := range other.clues {
		f.add(c)
	}
	f.places, f.ports = append(f.places, other.places...), append(f.ports, other.ports...)
}

func (f *fault) hosts() []int {
	return lists.SortedDistinct(lists.Map(f.places, func(p place) int { return p.host }))
}

func (f *fault) standsOut() bool {
	return slices.ContainsFunc(f.clues, func(c clue) bool { return c.trial != nil && c.trial.outlier })
}

// explains holds if a symptom on the fault's own card needs no other cause. A warning is a cause only where
// the card has been told from its partners.
func (f *fault) explains(symptom string, singledOut bool) bool {
	if symptom == corruptionKind {
		return f.kind() == corruptionKind
	}
	switch kind := f.kind(); kind {
	case unreachableKind:
		return true
	case pcieKind:
		return symptom != failureKind
	case failureKind, slowKind, latencyKind:
		return singledOut || rankOf(kind) <= rankOf(symptom)
	case corruptionKind:
		return symptom == failureKind
	case firmwareKind:
		return false
	case missingCardKind, portDownKind, linkRateKind, linkErrorsKind, mtuKind:
		return f.fails() || singledOut
	default:
		return f.fails() && symptom == failureKind
	}
}

// An inquiry is one judging of an acceptance.
type inquiry struct {
	*Acceptance
	indices map[string]int
	// owned has the faults of each host, and shared all others.
	owned  [][]*fault
	shared []*fault
	// unproven marks the hosts of which something was not shown.
	unproven []bool
	doubts   []doubt
}

func newInquiry(a *Acceptance) *inquiry {
	return &inquiry{
		Acceptance: a, indices: lists.PlacesBy(a.Hosts, func(host Host) string { return host.Name }),
		owned: make([][]*fault, len(a.Hosts)), unproven: make([]bool, len(a.Hosts)),
	}
}

// record lays a clue at its own place.
func (q *inquiry) record(c clue) {
	if isSymptom(c.kind) {
		if cause := q.causeAt(c.at, c.kind, true); cause != nil {
			cause.add(c)
			return
		}
	}
	for _, f := range q.owned[c.at.host] {
		if familyOf(f.kind()) == familyOf(c.kind) && f.places[0].overlaps(c.at) {
			f.add(c)
			return
		}
	}
	q.owned[c.at.host] = append(q.owned[c.at.host], &fault{clues: []clue{c}, places: []place{c.at}})
}

// causeAt is the worst fault that explains a symptom, or nil.
func (q *inquiry) causeAt(at place, symptom string, singledOut bool) (cause *fault) {
	for _, f := range q.owned[at.host] {
		if f.places[0].overlaps(at) && f.explains(symptom, singledOut) && (cause == nil || worse(f, cause) < 0) {
			cause = f
		}
	}
	return cause
}

func worse(a, b *fault) int {
	return cmp.Or(a.lead().status.Rank()-b.lead().status.Rank(), rankOf(a.kind())-rankOf(b.kind()))
}

// explainByEnds gives a clue of two cards to the faults that they are known to have, if any explains it.
func (q *inquiry) explainByEnds(c clue) (explained bool) {
	for _, c.at = range []place{c.trial.from, c.trial.to} {
		if cause := q.causeAt(c.at, c.kind, false); cause != nil {
			cause.add(c)
			explained = true
		}
	}
	return explained
}

// cardAt is nil for a whole host, and for a card that it lacks.
func (q *inquiry) cardAt(at place) *Card {
	return q.Hosts[at.host].cardWhere(func(card *Card) bool {
		return card.Device == at.device && (at.port == 0 || card.Port == at.port)
	})
}

// step is zero if the acceptance has none of that name.
func (q *inquiry) step(name StepName) Step {
	return lists.First(q.Steps, func(step Step) bool { return step.Name == name })
}

func (q *inquiry) living() int {
	return lists.Count(q.Hosts, func(host Host) bool { return host.Gone == "" })
}

// name is such as "gpu03 mlx5_0/1".
func (q *inquiry) name(at place) string {
	if at.device == "" {
		return q.Hosts[at.host].Name
	}
	return q.Hosts[at.host].Name + " " + at.card()
}
