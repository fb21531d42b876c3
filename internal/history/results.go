package history

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/bounded"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/store"
)

// Index reads the runs that names stand for, in the store or in files.
type Index struct {
	store.Index
	// Depth is how much Load reads.
	Depth Depth

	// files has those that were read, since a pipe can be read only once.
	files map[string][]Record
}

// NewIndex lists a history's runs and acceptances.
func NewIndex(of store.Store, warn func(error)) Index {
	return Index{Index: of.WholeIndex(warn), files: map[string][]Record{}}
}

func (x Index) readFile(path string) (records []Record, err error) {
	if records = x.files[path]; records == nil {
		records, err = readResults(path)
	}
	if x.files != nil {
		x.files[path] = records
	}
	return slices.Clone(records), err
}

// IsFile reports whether Records would read a name as a file.
func IsFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && !info.IsDir() && !store.IsReserved(name)
}

// Records reads the runs that a name stands for, which may also be that of a file of results.
func (x Index) Records(name string) ([]Record, error) {
	if IsFile(name) {
		if x.Called(name) != nil {
			return nil, fmt.Errorf("%q is ambiguous: it names a file and also stored runs; for the file, write ./%s", name, name)
		}
		return x.readFile(name)
	}
	headers, err := x.Find(name)
	if errors.Is(err, store.ErrNoMatch) && !store.IsReserved(name) {
		err = x.explainNoMatch(name)
	}
	if err != nil {
		return nil, err
	}
	records := x.Load(headers)
	if len(records) == 0 {
		return nil, fmt.Errorf("no record of %q can be read", name)
	}
	return records, nil
}

func (x Index) explainNoMatch(name string) error {
	if x.Store.Subnets().Index(func(error) {}).Holds(name) {
		return fmt.Errorf("%w %q: that is a discovery, which `bandscope subnet --record` shows and "+
			"`bandscope subnet diff` compares", store.ErrNoMatch, name)
	}
	return fmt.Errorf("%w %q, and there is no such file; `bandscope history` lists the runs", store.ErrNoMatch, name)
}

// Load reads the records of headers, and leaves out those that are damaged.
func (x Index) Load(headers []store.Header) []Record {
	records, failures := make([]Record, len(headers)), make([]error, len(headers))
	store.InParallel(len(headers), func(i int) {
		records[i], failures[i] = load(x.Store.Holding(headers[i].Kind), headers[i], x.Depth)
	})
	for _, err := range failures {
		if err != nil {
			x.Warn(err)
		}
	}
	return slices.DeleteFunc(records, func(record Record) bool { return record.ID == "" })
}

// Gather reads the runs of several names, each run once.
func (x Index) Gather(names []string) (all []Record, err error) {
	for _, name := range names {
		records, err := x.Records(name)
		if err != nil {
			return nil, err
		}
		all = append(all, records...)
	}
	return lists.DistinctBy(all, Record.Identity), nil
}

// Line is a run as `history --json` prints it: the object of `run --json`, with two more fields.
type Line struct {
	model.Result
	Label string `json:"label,omitzero"`
	Group string `json:"group,omitzero"`
}

// largestResults has room for weeks of `run --samples`. Only the runs among them stay in memory.
const largestResults = 16 << 30

// readResults reads what `run --json`, `accept --json` or `history --json` printed, or a copy of a record.
func readResults(path string) ([]Record, error) {
	file, err := bounded.Open(path, largestResults)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	records, err := decodeResults(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	if unreadable, found := errors.AsType[*fs.PathError](err); found {
		return nil, unreadable
	} else if errors.Is(err, store.ErrChanged) || errors.Is(err, store.ErrCut) {
		return nil, fmt.Errorf("%s cannot be read (%w)", path, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s is not the output of `bandscope run --json`: %w", path, err)
	}
	return records, nil
}

func decodeResults(text io.Reader) ([]Record, error) {
	var found results
	var values valueStream
	values.decoder = json.NewDecoder(io.TeeReader(text, &values))
	for {
		value, err := values.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err == nil {
			err = found.takeAll(value)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", values.line(), err)
		}
	}
	switch {
	case found.copied != nil:
		return nil, store.ErrCut
	case len(found.records) == 0:
		return nil, errors.New("it holds no run")
	}
	// The second copy of a run would count twice.
	return lists.DistinctBy(found.records, Record.Identity), nil
}

// results gathers the runs of a file.
type results struct {
	records []Record
	// copied has the values so far of a copy of a record.
	copied []json.RawMessage
	// mesh is the verdict of the mesh whose runs are being read.
	mesh *model.Verdict
}

// takeAll takes an object, or an array of them as `jq -s` makes.
func (r *results) takeAll(value json.RawMessage) error {
	objects := []json.RawMessage{value}
	if value[0] == '[' {
		objects = nil
		_ = json.Unmarshal(value, &objects) // It has just been read as an array.
	}
	for _, object := range objects {
		if err := r.take(object); err != nil {
			return err
		}
	}
	return nil
}

// take passes over the samples and summaries that share the stream with the runs.
func (r *results) take(object json.RawMessage) error {
	var fields map[string]json.RawMessage
	switch err := json.Unmarshal(object, &fields); {
	case err != nil:
		return errors.New("a run is a JSON object")
	case r.copied != nil || fields["format"] != nil && fields["id"] != nil:
		return r.takeCopied(object)
	case fields["steps"] != nil && fields["hosts"] != nil:
		return r.takeAcceptance(object)
	case fields["status"] != nil && fields["spec"] != nil:
		return r.takeRun(object)
	case fields["mesh"] != nil && r.mesh != nil:
		*r.mesh, r.mesh = summaryVerdict(object), nil
	}
	return nil
}

func (r *results) takeCopied(object json.RawMessage) error {
	if r.copied = append(r.copied, object); len(r.copied) < 3 {
		return nil
	}
	stored, err := store.Decode([3]json.RawMessage(r.copied))
	if err != nil {
		return err
	}
	record, err := open(stored, Whole)
	r.records, r.copied = append(r.records, record), nil
	return err
}

func (r *results) takeRun(object json.RawMessage) error {
	var line struct {
		Line
		From, To string
	}
	if err := json.Unmarshal(object, &line); line.Schema > 1 {
		return fmt.Errorf("it has schema %d, from a later bandscope", line.Schema)
	} else if err != nil {
		return err
	}
	fillRails(&line.Result)
	var peer string
	if line.Peer.Host != line.Local.Host {
		peer = line.Peer.Host
	}
	record := NewRecord(line.Spec, peer, line.Result, Series{})
	record.ID = cmp.Or(line.ID, fmt.Sprint(len(r.records)+1))
	record.Label = line.Label
	record.Join(store.GroupOf(line.Group))
	if line.From != "" && line.To != "" {
		r.mesh = cmp.Or(r.mesh, new(model.Verdict))
		record.Link = &Link{line.From, line.To, r.mesh}
	}
	r.records = append(r.records, record)
	return nil
}

// takeAcceptance reads what `accept --json` printed, which has no meshes.
func (r *results) takeAcceptance(object json.RawMessage) error {
	document := accept.Document{Acceptance: &accept.Acceptance{}}
	if err := json.Unmarshal(object, &document); document.Schema > 1 {
		return fmt.Errorf("it has schema %d, from a later bandscope", document.Schema)
	} else if err != nil {
		return err
	}
	record := Record{Header: document.Header(), Acceptance: document.Acceptance}
	record.ID = cmp.Or(record.ID, fmt.Sprint(len(r.records)+1))
	r.records = append(r.records, record)
	return nil
}

// summaryVerdict reads the last line of `mesh --json`, which at first had no verdict.
func summaryVerdict(object json.RawMessage) model.Verdict {
	var line struct {
		Verdict model.Verdict
		Mesh    struct {
			Verdict model.Verdict
			Blames  []json.RawMessage
			Missed  int
		}
	}
	recorded := model.VerdictFailed
	if json.Unmarshal(object, &line) == nil && line.Mesh.Blames != nil && len(line.Mesh.Blames)+line.Mesh.Missed == 0 {
		recorded = model.VerdictPassed
	}
	return cmp.Or(line.Verdict, line.Mesh.Verdict, recorded)
}

// A valueStream reads JSON values one at a time, so that what is no JSON fails at its first byte
// however long it is.
type valueStream struct {
	decoder *json.Decoder
	// ends counts the line ends that the decoder has taken in.
	ends   int
	latest json.RawMessage
}

func (s *valueStream) Write(text []byte) (int, error) {
	s.ends += endsIn(text)
	return len(text), nil
}

func endsIn(text []byte) int { return bytes.Count(text, []byte("\n")) }

func (s *valueStream) next() (json.RawMessage, error) {
	s.latest = nil
	err := s.decoder.Decode(&s.latest)
	return s.latest, err
}

// line is where the latest value starts, or the text that failed to be one.
func (s *valueStream) line() int {
	unread, _ := io.ReadAll(s.decoder.Buffered()) // It is in memory.
	if s.latest == nil {
		unread = bytes.TrimLeft(unread, " \t\r\n")
	}
	return 1 + s.ends - endsIn(unread) - endsIn(s.latest)
}
