package history

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bandscope/bandscope/engine"
)

// Line is a run as `history --json` prints it: the object of `run --json`, with two more fields.
type Line struct {
	engine.Result
	Label string `json:"label,omitzero"`
	Group string `json:"group,omitzero"`
}

// ReadFile reads what `run --json` or `history --json` printed, or a copy of a record.
func ReadFile(path string) ([]Record, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	records, err := decodeResults(text)
	if err != nil {
		return nil, fmt.Errorf("%s is not the output of `bandscope run --json`: %w", path, err)
	}
	return records, nil
}

func decodeResults(text []byte) (records []Record, err error) {
	if record, err := decode(text); err == nil && bytes.Count(bytes.TrimSpace(text), []byte("\n")) == 2 {
		return []Record{record}, nil
	}
	for values := json.NewDecoder(bytes.NewReader(text)); ; {
		start := len(text) - len(bytes.TrimLeft(text[values.InputOffset():], " \t\r\n"))
		var value json.RawMessage
		if err = values.Decode(&value); errors.Is(err, io.EOF) {
			break
		} else if err == nil {
			records, err = appendResults(records, value)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(text[:start], []byte("\n")), err)
		}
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
