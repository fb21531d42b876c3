package ui

import (
	"math"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/units"
)

// bandsPerDecade has many divisors, so that rows of any height hold whole bands and no false stripes appear.
const bandsPerDecade = 12

// A Band counts the times in one twelfth of a power of ten. It is far smaller than the buckets that it sums.
type Band struct {
	index int16
	count float32
}

// BandsOf sums buckets, which must rise.
func BandsOf(buckets []model.Bucket) (bands []Band) {
	for _, bucket := range buckets {
		index := int16(bandsPerDecade * math.Log10(max(1, (bucket.Low+bucket.High)/2)))
		if len(bands) == 0 || bands[len(bands)-1].index != index {
			bands = append(bands, Band{index: index})
		}
		bands[len(bands)-1].count += float32(bucket.Count)
	}
	return slices.Clone(bands) // A chart keeps them for hours, so the spare room goes.
}

// A HeatMap has time across, latency up a log scale, and counts as shade. Beside it, on the same scale, is
// the histogram of a whole run.
type HeatMap struct {
	// Columns each hold the bands of one or more samples.
	Columns [][]Band
	Total   []Band
	Axis

	plot
	// lowest is the first band of the row above the axis, and each row has perRow of them.
	lowest, perRow int
}

// Each shade stands for ten times as many samples as the one before.
var (
	heatShades = []string{"•", "░", "▒", "▓", "█"}
	heatInks   = []Ink{Warning, Accent, Accent, Accent, Accent}
	heatFloors = []float64{0, 10, 100, 1e3, 1e4}
)

// HeatLegend says how many samples each shade stands for, at least.
func HeatLegend() string {
	var parts []string
	for i, floor := range heatFloors {
		parts = append(parts, heatInks[i].Paint(heatShades[i])+Dim.Paint(units.Brief(max(1, floor))))
	}
	return strings.Join(parts, " ")
}

// HeatColumns is how many columns a heat map of a width has for time.
func HeatColumns(width int) int { return width - ChartMargin - barColumns(width) }

func barColumns(width int) int { return Clamp(width/5, 10, 24) }

// Render returns the map, or nothing if there is no room for it.
func (h HeatMap) Render(width, height int) []string {
	var fits bool
	if h.plot, fits = newPlot(width, height); !fits || HeatColumns(width) < 1 {
		return nil
	}
	h.columns = HeatColumns(width)
	h.chooseRows()
	h.drawScale(h.labels(), units.BriefDuration)
	h.drawBehind(h.Axis)
	for column, bands := range h.Columns {
		for row, count := range h.counts(bands) {
			if count > 0 {
				shade, _ := slices.BinarySearch(heatFloors, count+0.5)
				h.put(column, row+1, heatInks[shade-1], heatShades[shade-1])
			}
		}
	}
	h.drawBars(barColumns(width) - 1)
	h.drawInFront(h.Axis)
	return h.Lines()
}

func (h *HeatMap) chooseRows() {
	first, last := math.MaxInt16, 0
	for _, bands := range append(slices.Clip(h.Columns), h.Total) {
		for _, band := range bands {
			first, last = min(first, int(band.index)), max(last, int(band.index))
		}
	}
	first = min(first, last)
	for _, h.perRow = range []int{1, 2, 3, 4, 6, 12, 24, 48, 240} {
		h.lowest = first - first%min(h.perRow, bandsPerDecade)
		if needed := (last-h.lowest)/h.perRow + 1; needed <= h.rows {
			h.lowest -= min((h.rows-needed)/3, h.lowest/h.perRow) * h.perRow
			return
		}
	}
}

// labels names the rows that hold a round time.
func (h *HeatMap) labels() map[int]float64 {
	factors := []float64{1}
	if h.perRow <= 2 {
		factors = []float64{1, 2, 5}
	}
	values := map[int]float64{}
	for power := h.lowest / bandsPerDecade; power*bandsPerDecade < h.lowest+h.rows*h.perRow; power++ {
		for _, factor := range factors {
			band := power*bandsPerDecade + int(bandsPerDecade*math.Log10(factor))
			// A row that holds several is named by the lowest.
			if row := (band-h.lowest)/h.perRow + 1; band >= h.lowest && values[row] == 0 {
				values[row] = factor * math.Pow10(power)
			}
		}
	}
	return values
}

func (h *HeatMap) counts(bands []Band) []float64 {
	counts := make([]float64, h.rows)
	for _, band := range bands {
		counts[min((int(band.index)-h.lowest)/h.perRow, h.rows-1)] += float64(band.count)
	}
	return counts
}

func (h *HeatMap) drawBars(room int) {
	counts := h.counts(h.Total)
	most := slices.Max(counts)
	for row, count := range counts {
		h.put(h.columns, row+1, Dim, "│")
		h.put(h.columns+1, row+1, Accent, Bar(logShare(count, most), room))
	}
	h.put(h.columns, 0, Dim, "┴"+strings.Repeat("─", room))
	h.Write(ChartMargin+h.columns, h.rows+1, Dim, Column{Width: room + 1, Right: true}.Pad("log count"))
}

// logShare is the length of a bar, from 0 to 1. One sample has as much as each further power of ten.
func logShare(count, most float64) float64 {
	if count <= 0 {
		return 0
	}
	return (1 + math.Log10(max(1, count))) / (1 + math.Log10(max(1, most)))
}
