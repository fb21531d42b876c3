// Package metrics writes what a command found in Prometheus's text format, for node_exporter's textfile collector.
package metrics

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/stats"
)

// A Set gathers the series of one command. A nil one takes everything and keeps nothing.
type Set struct {
	// series has each one's values, of which the median is written.
	series map[seriesKey][]float64
	// shown has the cases that have series, and leftOut those that came too late for that.
	shown, leftOut map[string]bool
}

type seriesKey struct {
	gauge *gauge
	// labels has the values, each followed by labelEnd, which asLabel never leaves in one.
	labels string
}

const labelEnd = "\n"

func newSet() *Set {
	return &Set{series: map[seriesKey][]float64{}, shown: map[string]bool{}, leftOut: map[string]bool{}}
}

func keyOf(g *gauge, labels []string) seriesKey {
	return seriesKey{g, strings.Join(append(lists.Map(labels, asLabel), ""), labelEnd)}
}

// asLabel spells out what does not print or is not UTF-8, as in \xff, so that names which differ there stay apart.
func asLabel(text string) string {
	quoted := strconv.Quote(text)
	return unescapePrintable.Replace(quoted[1 : len(quoted)-1])
}

var unescapePrintable = strings.NewReplacer(`\\`, `\`, `\"`, `"`)

func (s *Set) put(g *gauge, value float64, labels ...string) {
	s.series[keyOf(g, labels)] = []float64{value}
}

// observe takes one of a series' repeated values.
func (s *Set) observe(g *gauge, value float64, labels ...string) {
	key := keyOf(g, labels)
	s.series[key] = append(s.series[key], value)
}

// measured is observe for a figure that is zero when it was not measured.
func (s *Set) measured(g *gauge, value float64, labels ...string) {
	if value > 0 {
		s.observe(g, value, labels...)
	}
}

// merge combines a value with the one that the series has.
func (s *Set) merge(g *gauge, combine func(a, b float64) float64, value float64, labels ...string) {
	if earlier := s.series[keyOf(g, labels)]; earlier != nil {
		value = combine(earlier[0], value)
	}
	s.put(g, value, labels...)
}

func sum(a, b float64) float64 { return a + b }

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// text gives every series the common labels too.
func (s *Set) text(common prometheus.Labels) ([]byte, error) {
	registry, vectors := prometheus.NewRegistry(), map[*gauge]*prometheus.GaugeVec{}
	for key, values := range s.series {
		g := key.gauge
		if vectors[g] == nil {
			vectors[g] = prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: g.name, Help: g.help, ConstLabels: common}, g.labels)
			registry.MustRegister(vectors[g])
		}
		vectors[g].WithLabelValues(strings.Split(key.labels, labelEnd)[:len(g.labels)]...).Set(stats.MiddleOf(values))
	}
	families, err := registry.Gather()
	var text bytes.Buffer
	for i := 0; i < len(families) && err == nil; i++ {
		dropEmptyLabels(families[i])
		_, err = expfmt.MetricFamilyToText(&text, families[i])
	}
	return text.Bytes(), err
}

// dropEmptyLabels changes nothing for Prometheus, and spares a person who reads the file.
func dropEmptyLabels(family *dto.MetricFamily) {
	for _, metric := range family.GetMetric() {
		metric.Label = slices.DeleteFunc(slices.Clone(metric.GetLabel()), func(label *dto.LabelPair) bool {
			return label.GetValue() == ""
		})
	}
}
