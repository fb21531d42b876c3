package history

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bandscope/bandscope/engine"
	"github.com/bandscope/bandscope/internal/bounded"
)

// Line is a run as `history --json` prints it: the object of `run --json`, with two more fields.
type Line struct {
	engine.Result
	Label string `json:"label,omitzero"`
	Group string `json:"group,omitzero"`
}

// largestResults has room for weeks of `run --samples`. Only the runs among them stay in memory.
const largestResults = 16 << 30

// recordLines is the number of JSON values in a record.
const recordLines = 3

// readResults reads what `run --json` or `history --json` printed, or a copy of a record.
func readResults(path string) ([]Record, error) {
	file, err := bounded.Open(path, largestResults)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	records, err := decodeResults(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	if unreadable, found := errors.AsType[*fs.PathError](err); found {
		return nil, unreadable
	} else if err != nil {
		return nil, fmt.Errorf("%s is not the output of `bandscope run --json`: %w", path, err)
	}
	return records, nil
}

func decodeResults(text io.Reader) (records []Record, err error) {
	var opening []byte
	values := newValueStream(text)
	for {
		value, err := values.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err == nil {
			records, err = appendResults(records, value)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", values.line(), err)
		}
		if values.count <= recordLines {
			opening = append(append(opening, value...), '\n')
		}
	}
	if record, err := decode(opening); err == nil && values.count == recordLines {
		return []Record{record}, nil
	}
	if len(records) == 0 {
		return nil, errors.New("it holds no run")
	}
	return distinct(records), nil
}

// appendResults takes an object, or an array of them as `jq -s` makes.
func appendResults(records []Record, value json.RawMessage) ([]Record, error) {
	objects := []json.RawMessage{value}
	if value[0] == '[' {
		objects = nil
		_ = json.Unmarshal(value, &objects) // It has just been read as an array.
	}
	for _, object := range objects {
		var fields map[string]json.RawMessage
		if json.Unmarshal(object, &fields) != nil {
			return nil, errors.New("a run is a JSON object")
		}
		// Samples and summaries share the stream with the runs.
		if fields["status"] == nil || fields["spec"] == nil {
			continue
		}
		var line Line
		if err := json.Unmarshal(object, &line); line.Schema > 1 {
			return nil, fmt.Errorf("it has schema %d, from a later bandscope", line.Schema)
		} else if err != nil {
			return nil, err
		}
		var peer string
		if line.Peer.Host != line.Local.Host {
			peer = line.Peer.Host
		}
		record := NewRecord(line.Spec, peer, line.Result, Series{})
		record.ID, record.Label, record.Group = cmp.Or(line.ID, fmt.Sprint(len(records)+1)), line.Label, line.Group
		records = append(records, record)
	}
	return records, nil
}

// distinct drops the second copy of a run, which is no more evidence than the first.
func distinct(records []Record) []Record {
	type key struct {
		id     string
		figure float64
	}
	seen := map[key]bool{}
	return slices.DeleteFunc(records, func(r Record) bool {
		again := seen[key{r.ID, r.Figure}]
		seen[key{r.ID, r.Figure}] = true
		return again
	})
}
