package export

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/text"
)

// A document is what the HTML and the Markdown report both say. All of its text is printable, and none is markup.
type document struct {
	// Kind is what it reports, such as "Cluster acceptance", and About has its id and its time.
	Kind, Title, About string
	// Verdict is that of all the records together, and Tally goes on from that word.
	Verdict model.Verdict
	Tally   string
	// doubt stands for a failure that found no fault, which a reader must not take for one.
	doubt   accept.Outcome
	Reasons []reason
	// Lead comes between the verdict and the sections.
	Lead     []block
	Sections []section
}

// Outcome is the verdict in a word for people.
func (d document) Outcome() string {
	return cmp.Or(strings.ToLower(string(d.doubt)), string(d.Verdict))
}

// A reason is a line under the verdict. Its Name leads to an Anchor, if it has one.
type reason struct{ Name, Anchor, Text string }

type section struct {
	Anchor, Title string
	Blocks        []block
}

// A block has one of its fields, but for a Fold, which is the title over Blocks.
type block struct {
	Heading, Text, Aside, Note, Code string

	List     []string
	Tiles    []tile
	Facts    []fact
	Findings []finding
	Table    *table
	Heats    []heat
	Legend   []entry
	Plots    []plot
	Fold     *fold
}

// A fold can be closed on a screen. On paper it is always open.
type fold struct {
	Anchor, Title string
	Verdict       model.Verdict
	Open          bool
	Blocks        []block
}

// A tile is one figure in large type.
type tile struct{ Name, Value, Remark string }

type fact struct{ Name, Value string }

type finding struct {
	Anchor  string
	Number  int
	Status  doctor.Status
	Summary string
	// Where says which host, card, slot or port it is in.
	Where []fact
	// Evidence may name the step or the rail that gave each piece.
	Evidence     []fact
	Fix, Command string
}

// An entry is a cell of a table or a heat map.
type entry struct{ Text, Class, Tip, Anchor string }

type table struct {
	Head []entry
	Rows [][]entry
}

// figures is the class of a column whose cells are set to the right, and unbroken that of one that does not wrap.
const figures, unbroken = "n", "w"

func plain(words string) entry { return entry{Text: text.Printable(words)} }

func classed(class, words string) entry { return entry{Text: text.Printable(words), Class: class} }

func newTable(head ...string) *table { return &table{Head: lists.Map(head, plain)} }

func (t *table) add(row ...entry) { t.Rows = append(t.Rows, row) }

// block leaves out the columns that are empty. One of figures has its heading set like them.
func (t *table) block() block {
	for column := len(t.Head) - 1; column >= 0 && len(t.Rows) > 0; column-- {
		if t.Rows[0][column].Class == figures {
			t.Head[column].Class = figures
		}
		if slices.ContainsFunc(t.Rows, func(row []entry) bool { return row[column].Text != "" }) {
			continue
		}
		t.Head = slices.Delete(t.Head, column, column+1)
		for i, row := range t.Rows {
			t.Rows[i] = slices.Delete(row, column, column+1)
		}
	}
	return block{Table: t}
}

// factsOf leaves out those without a value.
func factsOf(all ...fact) []fact {
	known := lists.Filter(all, func(f fact) bool { return f.Value != "" })
	return lists.Map(known, func(f fact) fact { return fact{f.Name, text.Printable(f.Value)} })
}

func evidenceOf(sentences ...string) []fact {
	return factsOf(lists.Map(sentences, func(sentence string) fact { return fact{Value: sentence} })...)
}

// mostListed keeps a list of sentences, which may have one for each host, to a page.
const mostListed = 40

// listOf is a list under a heading, and nothing if there are no sentences.
func listOf(heading string, sentences ...string) []block {
	sentences = lists.NonZero(sentences)
	if rest := len(sentences) - mostListed; rest > 1 {
		sentences = append(sentences[:mostListed], fmt.Sprintf("And %d more, which the record in the history has.", rest))
	}
	if len(sentences) == 0 {
		return nil
	}
	return []block{{Heading: heading}, {List: text.PrintableAll(sentences)}}
}

// add leaves out a section that has nothing to say.
func (d *document) add(anchor, title string, blocks ...block) {
	if len(blocks) > 0 {
		d.Sections = append(d.Sections, section{anchor, title, blocks})
	}
}

// The anchors and titles that every kind of report has.
const (
	findingsAnchor, findingsTitle   = "findings", "Findings"
	inventoryAnchor, inventoryTitle = "inventory", "Inventory"
	coverageAnchor, coverageTitle   = "coverage", "What was and was not tested"
	methodAnchor, methodTitle       = "method", "Method"
)

// mostReasons keeps the verdict short, and mostFindings the page.
const mostReasons, mostFindings = 6, 200

// explain puts the first reasons under the verdict.
func (d *document) explain(reasons []reason) {
	if rest := len(reasons) - mostReasons; rest > 1 {
		more := reason{Name: fmt.Sprintf("And %d more", rest), Anchor: findingsAnchor}
		reasons = append(slices.Clip(reasons[:mostReasons]), more)
	}
	d.Reasons = reasons
}

// qualify says under a pass what it was a pass of.
func (d *document) qualify(scope string) {
	if d.Verdict == model.VerdictPassed {
		d.Reasons = []reason{{Text: text.Printable(scope)}}
	}
}

// findingBlocks numbers the findings.
func findingBlocks(prefix string, all []finding) []block {
	if len(all) == 0 {
		return []block{{Text: "Nothing was found at fault."}}
	}
	shown := slices.Clone(all[:min(len(all), mostFindings)])
	for i := range shown {
		shown[i].Number, shown[i].Anchor = i+1, fmt.Sprintf("%sfinding-%d", prefix, i+1)
	}
	blocks := []block{{Findings: shown}}
	if rest := len(all) - len(shown); rest > 0 {
		blocks = append(blocks, block{Note: fmt.Sprintf("The last %d of the %d findings are left out here.", rest, len(all))})
	}
	return blocks
}

func capitalized[Word ~string](word Word) string {
	letters := []rune(text.Printable(string(word)))
	if len(letters) > 0 {
		letters[0] = unicode.ToUpper(letters[0])
	}
	return string(letters)
}

func moment(at time.Time) string { return at.UTC().Format("2006-01-02 15:04:05 MST") }

// verdictOf takes a record without a verdict for one that failed.
func verdictOf(r history.Record) model.Verdict {
	if r.Verdict == model.VerdictPassed {
		return model.VerdictPassed
	}
	return model.VerdictFailed
}

var errNoRuns = errors.New("there are no runs to report")

func describe(records []history.Record) (document, error) {
	switch {
	case len(records) == 0:
		return document{}, errNoRuns
	case len(records) == 1 && isCluster(records[0]):
		return clusterOf(records[0]).describe(""), nil
	}
	return describeRuns(records), nil
}
