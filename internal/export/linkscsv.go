package export

import (
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/lists"
)

// Scripts pick columns by their places, so a new one goes at the end.
var linkColumns = []string{
	"id", "started", "label", "step", "test", "transport", "rail", "from", "to", "from_leaf", "to_leaf",
	"bits_per_second", "latency_ns", "share_of_line", "share_of_typical", "grade", "remark",
}

// csvOfAll has a row for each link, or for each run if that is what the records are. docs/reports.md gives the columns.
func csvOfAll(w io.Writer, records []history.Record) error {
	switch clusters := lists.Count(records, isCluster); clusters {
	case 0:
		return runsCSV(w, records)
	case len(records):
	default:
		return errors.New("runs and the links of meshes or acceptances have different columns, so one CSV cannot hold both")
	}
	rows := csv.NewWriter(w)
	if err := rows.Write(linkColumns); err != nil {
		return err
	}
	for _, record := range records {
		c := clusterOf(record)
		for _, s := range c.surveys {
			if err := c.writeLinks(rows, s); err != nil {
				return err
			}
		}
	}
	rows.Flush()
	return rows.Error()
}

func runsCSV(w io.Writer, records []history.Record) error {
	rows := NewCSV(w)
	for _, record := range records {
		if err := rows.Row(record.Label, record.Result); err != nil {
			return err
		}
	}
	return nil
}

func (c *cluster) writeLinks(rows *csv.Writer, s survey) error {
	r := c.record
	lead := lists.Map([]string{r.ID, r.Started.UTC().Format(time.RFC3339), r.Label, s.step, s.spec.Test,
		s.spec.Transport}, textCell)
	names := lists.Map(c.hosts, func(host clusterHost) string { return textCell(host.name) })
	row := slices.Grow(lead, len(linkColumns))
	for l := range s.links {
		on, rate, latency := s.rails[l.rail], rounded(l.figure, 0), ""
		if s.isLatency {
			rate, latency = latency, rate
		}
		err := rows.Write(append(row, textCell(on.name), names[l.from], names[l.to],
			textCell(leafAt(on.leaves, l.from)), textCell(leafAt(on.leaves, l.to)),
			rate, latency, rounded(l.ofLine, 4), rounded(l.ofTypical, 4), looks[l.grade].word, textCell(l.remark)))
		if err != nil {
			return err
		}
	}
	return nil
}

// rounded is empty for what was not measured.
func rounded(value float64, decimals int) string {
	if value <= 0 {
		return ""
	}
	return strconv.FormatFloat(value, 'f', decimals, 64)
}
