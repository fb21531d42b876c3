package export

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
)

// markdown writes the report without its plots.
func markdown(w io.Writer, records []history.Record) error {
	d, err := describe(records)
	if err != nil {
		return err
	}
	reasons := lists.Map(d.Reasons, func(r reason) string { return report.Join(": ", r.Name, r.Text) })
	parts := []string{
		"# bandscope: " + escape(d.Title), line(d.About), "## Verdict: " + d.Outcome() + escape(d.Tally),
		bullets(reasons), markdownOf(d.Lead, "###"),
	}
	for _, s := range d.Sections {
		if body := markdownOf(s.Blocks, "###"); body != "" {
			parts = append(parts, "## "+escape(s.Title), body)
		}
	}
	_, err = io.WriteString(w, paragraphs(parts...)+"\n")
	return err
}

func paragraphs(parts ...string) string { return report.Join("\n\n", parts...) }

// markdownOf takes the marks that begin a heading.
func markdownOf(blocks []block, level string) string {
	return paragraphs(lists.Map(blocks, func(b block) string { return b.markdown(level) })...)
}

func (b block) markdown(level string) string {
	switch {
	case b.Heading != "":
		return level + " " + escape(b.Heading)
	case b.Note != "":
		return "> Note: " + escape(b.Note)
	case b.Code != "":
		return fenced(b.Code)
	case b.Table != nil:
		return pipeTable(slices.Insert(slices.Clone(b.Table.Rows), 0, b.Table.Head))
	case b.Fold != nil:
		title := level + " " + escape(b.Fold.Title) + report.Known(" (%s)", b.Fold.Verdict)
		return paragraphs(title, markdownOf(b.Fold.Blocks, level+"#"))
	case b.Findings != nil:
		return paragraphs(lists.Map(b.Findings, func(f finding) string { return f.markdown(level) })...)
	case b.Heats != nil:
		return paragraphs(lists.Map(b.Heats, heat.markdown)...)
	case b.Legend != nil:
		return "Legend: " + strings.Join(lists.Map(b.Legend, func(e entry) string {
			return report.Join(" ", marked(e), map[bool]string{true: "(empty)"}[e.Text == ""], escape(e.Tip))
		}), "; ") + "."
	}
	tiles := lists.Map(b.Tiles, func(t tile) string { return t.Name + ": " + t.Value + report.Known(" (%s)", t.Remark) })
	return line(b.Text+b.Aside) + bullets(slices.Concat(b.List, tiles, lists.Map(b.Facts, fact.words)))
}

func (f fact) words() string { return report.Join(": ", f.Name, f.Value) }

func (f finding) markdown(level string) string {
	items := lists.Map(f.Where, fact.words)
	for _, piece := range f.Evidence {
		items = append(items, "Evidence: "+piece.words())
	}
	if f.Fix != "" {
		items = append(items, "Fix: "+f.Fix)
	}
	return paragraphs(fmt.Sprintf("%s %d. %s: %s", level, f.Number, escape(string(f.Status)), escape(f.Summary)),
		bullets(items), block{Code: f.Command}.markdown(level))
}

func (h heat) markdown() string {
	head := slices.Concat([]entry{{Text: h.Corner}}, h.Columns)
	column := 1
	for _, g := range h.Groups {
		head[column].Text = g.Text + ": " + head[column].Text
		column += g.Span
	}
	rows := [][]entry{head}
	for _, row := range h.Rows {
		name := row.Name.Text
		if row.Name.Class == "faulty" {
			name = "✕ " + name
		}
		rows = append(rows, slices.Concat([]entry{{Text: report.Join(": ", row.Leaf, name)}}, row.Cells))
	}
	return paragraphs(line(h.Title), pipeTable(rows))
}

// marked gives a cell's grade in type, as the page does.
func marked(e entry) string {
	class, _, _ := strings.Cut(e.Class, " ")
	if marks := map[string]string{"l": "**", "p": "***", "e": "*", "odd": "**"}[class]; e.Text != "" {
		return marks + escape(e.Text) + marks
	}
	return ""
}

func pipeTable(rows [][]entry) string {
	lines := lists.Map(rows, func(row []entry) string { return "| " + strings.Join(lists.Map(row, marked), " | ") + " |" })
	return strings.Join(slices.Insert(lines, 1, "|"+strings.Repeat("---|", len(rows[0]))), "\n")
}

func bullets(items []string) string {
	return strings.Join(lists.Map(items, func(item string) string { return "- " + line(item) }), "\n")
}

// opening matches what would begin a list or a rule.
var opening = regexp.MustCompile(`^(\d*)([-+=]|[.)](?: |$))`)

// line is escape for text at the start of a line.
func line(text string) string {
	return opening.ReplaceAllString(escape(strings.TrimSpace(text)), `$1\$2`)
}

// markup matches what means something inside a line, and the starts of addresses that become links.
var markup = regexp.MustCompile("[\\\\`*\\[\\]|~#$@]|\\b_+|_+\\b|://|(?i:www)\\.")

var entities = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// escape keeps text that is on one line, and not at its start, from being read as markup.
func escape(text string) string {
	return entities.Replace(markup.ReplaceAllStringFunc(text, func(match string) string {
		if prefix, isAddress := strings.CutSuffix(match, "."); isAddress {
			return prefix + `\.`
		}
		return `\` + strings.Join(strings.Split(match, ""), `\`)
	}))
}

func fenced(text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + "\n" + text + "\n" + fence
}
