package mesh

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/store"
	"github.com/bandscope/bandscope/internal/text"
)

// Record is the body of a mesh's record.
type Record struct {
	// Spec has only the options that were given, since each run chose its own defaults.
	Spec  model.Spec `json:"spec"`
	Error string     `json:"error,omitzero"`
	// Notes are what was concluded when the mesh ran. Some records have only the map.
	Notes []string `json:"notes,omitzero"`
	Map   *Map     `json:"-"`
}

type recordDetail struct {
	Map *Map `json:"mesh"`
}

// Record waits for the mesh to end, and describes it.
func (r *Run) Record() (store.Header, *Record) {
	found, err := r.Wait()
	judged := found.Judge()
	record := &Record{Spec: r.Spec, Notes: found.Summary(), Map: found}
	header := store.Header{
		ID:   store.NewID(r.Started),
		Kind: store.Mesh, Started: r.Started, Status: model.Completed, Verdict: judged.Verdict,
		Launcher: r.Pair.Launcher, AllHosts: strings.Join(found.Hosts, " "),
		Given: plan.SettingsOf(r.Spec), Used: store.OptionsOf(r.Spec),
	}
	if errors.Is(err, ErrStopped) {
		header.Status, judged.Brief = model.Stopped, "stopped"
	} else if err != nil {
		header.Status, judged.Brief = model.Failed, "failed"
		record.Error = err.Error()
	}
	header.Brief = fmt.Sprintf("%d hosts, %s", len(found.Hosts), judged.Brief)
	return header, record
}

// Body encodes the record. Its summary repeats those fields of the header that a run's JSON has.
func (r *Record) Body(h store.Header) (store.Body, error) {
	return store.NewBody(struct {
		Schema  int           `json:"schema"`
		ID      string        `json:"id"`
		Started time.Time     `json:"started"`
		Status  model.Status  `json:"status"`
		Verdict model.Verdict `json:"verdict"`
		*Record
	}{1, h.ID, h.Started, h.Status, h.Verdict, r}, recordDetail{r.Map})
}

// OpenRecord decodes what Body gave.
func OpenRecord(body store.Body) (*Record, error) {
	var record Record
	var detail recordDetail
	err := cmp.Or(json.Unmarshal(body.Summary, &record), json.Unmarshal(body.Detail, &detail))
	if record.Map = detail.Map; record.Map == nil {
		return nil, cmp.Or(err, errNoMap)
	}
	return &record, err
}

// Summary is the Notes, or else what the map gives now.
func (r *Record) Summary() []string {
	if len(r.Notes) == 0 {
		return r.Map.Summary()
	}
	return text.PrintableAll(r.Notes)
}

// storedRail lists only the cells that were tested.
type storedRail struct {
	plainRail
	Cells   []storedCell `json:"cells"`
	Retests []retest     `json:"trials,omitzero"`
	// Explained are the bad links that a cable or a switch is blamed for.
	Explained []Link `json:"explained,omitzero"`
}

type plainRail Rail

// A storedCell is from, to, figure and cause, and then 1 or 0 for alone, missed, inner, straggled, each end
// starved, and unjudged. One that is shorter ends in zeros. Only a mesh that was graded against its best link
// has stragglers.
type storedCell [11]float32

func bit(set bool) float32 {
	if set {
		return 1
	}
	return 0
}

func (c storedCell) link() Link { return Link{int(c[0]), int(c[1])} }

func (c storedCell) straggled() bool { return c[7] != 0 }

func (c storedCell) outcome() outcome {
	return outcome{
		figure: c[2], cause: uint16(c[3]), alone: c[4] != 0, missed: c[5] != 0, inner: c[6] != 0,
		starved: [2]bool{c[8] != 0, c[9] != 0}, unjudged: c[10] != 0,
	}
}

// MarshalJSON implements json.Marshaler.
func (r *Rail) MarshalJSON() ([]byte, error) {
	stored := storedRail{plainRail: plainRail(*r)}
	for l := range r.links {
		cell := r.at(l)
		stored.Cells = append(stored.Cells, storedCell{
			float32(l.From), float32(l.To), cell.figure, float32(cell.cause),
			bit(cell.alone), bit(cell.missed), bit(cell.inner), 0,
			bit(cell.starved[sending]), bit(cell.starved[receiving]), bit(cell.unjudged),
		})
		if again, found := r.retests[l]; found {
			stored.Retests = append(stored.Retests, again)
		}
		if r.located.explained[l] {
			stored.Explained = append(stored.Explained, l)
		}
	}
	return json.Marshal(stored)
}

var errNoMap = errors.New("its mesh does not add up")

// UnmarshalJSON implements json.Unmarshaler.
func (m *Map) UnmarshalJSON(text []byte) error {
	type plainMap Map
	stored := struct {
		*plainMap
		Rails []storedRail `json:"rails"`
	}{plainMap: (*plainMap)(m)}
	if err := json.Unmarshal(text, &stored); err != nil {
		return err
	}
	if len(m.Hosts) < 2 || len(m.Hosts) > MostHosts || len(m.Gone) != len(m.Hosts) || len(stored.Rails) == 0 {
		return errNoMap
	}
	if slices.ContainsFunc(m.Totals, func(t Total) bool { return t.Rail < 0 || t.Rail >= len(stored.Rails) }) {
		return errNoMap
	}
	if m.Given != nil && !slices.Equal(slices.Sorted(slices.Values(m.Given)), lists.UpTo(len(m.Hosts))) {
		return errNoMap
	}
	for _, kept := range stored.Rails {
		if err := m.restore(kept); err != nil {
			return err
		}
	}
	return nil
}

func (m *Map) restore(kept storedRail) error {
	rail, hosts := newRail(kept.Device, kept.Port, len(m.Hosts)), float32(len(m.Hosts))
	rail.Skipped, rail.Omitted, rail.Typical = kept.Skipped, kept.Omitted, kept.Typical
	rail.Wiring, rail.located.explained = kept.Wiring, lists.Set(kept.Explained)
	copy(rail.Rates, kept.Rates)
	for _, c := range kept.Cells {
		lastHost, cause := max(c[0], c[1]), c[3]
		if slices.Min(c[:]) < 0 || lastHost >= hosts || cause > float32(len(m.Causes)) {
			return errNoMap
		}
		rail.put(c.link(), c.outcome())
	}
	for _, again := range kept.Retests {
		rail.retests[again.Link] = again
	}
	if kept.Typical == nil {
		m.gradeByBest(rail, kept.Cells)
	}
	m.Rails = append(m.Rails, rail)
	return nil
}

// A best is a candidate for the figure that a stored mesh without a typical link was graded against.
// The lower rank wins: one that ran alone or straggled stood only if there was no other, and one within a host
// gave way even to that.
type best struct {
	rank, figure float32
}

// gradeByBest lets such a mesh show what was concluded when it ran. A link that was bad alone was then proven.
func (m *Map) gradeByBest(r *Rail, cells []storedCell) {
	bests := map[float32]best{}
	for _, c := range cells {
		cell, rate := c.outcome(), r.classOf(c.link()).Rate
		if cell.figure == 0 {
			continue
		}
		next := best{2*bit(cell.inner) + bit(cell.alone || c.straggled()), cell.figure}
		held, found := bests[rate]
		if !found || next.rank < held.rank ||
			next.rank == held.rank && m.merit(float64(next.figure)) > m.merit(float64(held.figure)) {
			bests[rate] = next
		}
		if cell.alone {
			r.retests[c.link()] = retest{Link: c.link(), Finding: slow}
		}
	}
	for rate, each := range bests {
		m.AgainstBest = true
		r.Typical = slices.Concat(r.Typical, []Typical{
			{Class: Class{Rate: rate}, Figure: float64(each.figure)},
			{Class: Class{Rate: rate, Inner: true}, Figure: float64(each.figure)},
		})
	}
}

// referenceName names what links are graded against.
func (m *Map) referenceName() string {
	if m.AgainstBest {
		return "the best"
	}
	return "typical"
}
