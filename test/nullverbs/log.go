package nullverbs

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// Counts is what was posted to the send queue of one queue pair.
type Counts struct {
	Messages  uint64
	Bytes     uint64
	PostCalls uint64
	Signalled uint64
	Inline    uint64
	// Distinct start addresses. Fast mode does not count them and leaves 0.
	LocalAddresses  uint64
	RemoteAddresses uint64
}

const fastModeColumns = 5

func (c *Counts) columns() []*uint64 {
	return []*uint64{
		&c.Messages, &c.Bytes, &c.PostCalls, &c.Signalled, &c.Inline,
		&c.LocalAddresses, &c.RemoteAddresses,
	}
}

// Log has an entry for each queue pair, in the order they were destroyed.
type Log []Counts

// Total adds up the queue pairs. An address that two of them used counts twice.
func (l Log) Total() Counts {
	var total Counts
	sums := total.columns()
	for _, counts := range l {
		for i, column := range counts.columns() {
			*sums[i] += *column
		}
	}
	return total
}

// ReadLog reads the file that NULLVERBS_LOG named.
func ReadLog(path string) (Log, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the null device's log: %w", err)
	}
	return parseLog(string(text))
}

func parseLog(text string) (Log, error) {
	var log Log
	for line := range strings.Lines(text) {
		counts, err := parseCounts(strings.Fields(line))
		if err != nil {
			return nil, fmt.Errorf("line %d of the null device's log: %w", len(log)+1, err)
		}
		log = append(log, counts)
	}
	return log, nil
}

func parseCounts(fields []string) (Counts, error) {
	var counts Counts
	columns := counts.columns()
	if len(fields) != len(columns) && len(fields) != fastModeColumns {
		return Counts{}, fmt.Errorf("%d columns, want %d or %d", len(fields), fastModeColumns, len(columns))
	}
	for i, field := range fields {
		value, err := strconv.ParseUint(field, 10, 64)
		if err != nil {
			return Counts{}, err
		}
		*columns[i] = value
	}
	return counts, nil
}
