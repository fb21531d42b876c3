package suite

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/tomlfile"
)

// A token is a word, one of the marks {}[]: or the end of the file.
type token struct {
	mark byte
	text string
	line int
}

const word, end = 'w', 0

func (t token) String() string {
	if t.mark == end {
		return "the end of the file"
	}
	return fmt.Sprintf("%.64q", t.text)
}

func isGap(r rune) bool { return r == ',' || unicode.IsSpace(r) }

func tokenize(text string) (tokens []token, err error) {
	for line := 1; ; {
		rest := strings.TrimLeftFunc(text, isGap)
		line += strings.Count(text[:len(text)-len(rest)], "\n")
		next := token{mark: word, line: line}
		switch {
		case rest == "":
			return append(tokens, token{mark: end, line: line}), nil
		case strings.ContainsRune("{}[]:", rune(rest[0])):
			next.mark, next.text = rest[0], rest[:1]
			text = rest[1:]
		case rest[0] == '"':
			var closed bool
			if next.text, text, closed = strings.Cut(rest[1:], `"`); !closed {
				return nil, tomlfile.FaultAt(line, "this quote is never closed")
			}
			line += strings.Count(next.text, "\n")
		default:
			length := strings.IndexFunc(rest, func(r rune) bool { return isGap(r) || strings.ContainsRune("{}[]:", r) })
			if length < 0 {
				length = len(rest)
			}
			next.text, text = rest[:length], rest[length:]
		}
		tokens = append(tokens, next)
	}
}

type parser struct {
	*Suite
	tokens []token
	// warned keeps a file from giving one warning for each of its sets.
	warned map[string]bool
}

func (p *parser) next() token {
	next := p.tokens[0]
	if next.mark != end {
		p.tokens = p.tokens[1:]
	}
	return next
}

func (t token) isComment() bool { return t.mark == word && strings.HasPrefix(t.text, "#") }

func (s *Suite) readUbertest(text string) error {
	tokens, err := tokenize(text)
	p := parser{s, tokens, map[string]bool{}}
	for err == nil {
		switch next := p.next(); {
		case next.mark == end && s.Len() == 0:
			return errors.New("it holds no set, such as { prov_name: tcp, test_type: FT_TEST_LATENCY }")
		case next.mark == end:
			return nil
		case next.mark == '{':
			err = p.set(next.line)
		case next.isComment():
			_, err = p.values(next)
		default:
			err = tomlfile.FaultAt(next.line, "a set begins with {, and here is %v", next)
		}
	}
	return err
}

func (p *parser) set(line int) error {
	given := ubertestSet{}
	for name := p.next(); name.mark != '}'; name = p.next() {
		if name.mark != word {
			return tomlfile.FaultAt(name.line, "the set from line %d needs a key or its }, and here is %v", line, name)
		}
		words, err := p.values(name)
		if err == nil && !name.isComment() {
			err = p.pair(given, name, words)
		}
		if err != nil {
			return err
		}
	}
	if given["prov_name"] == nil && p.overrides["transport"] == "" {
		return tomlfile.FaultAt(line, "this set has no prov_name; add one, or give --provider")
	}
	axes := given.axes()
	lengths := lists.Map(axes, func(a axis) int { return len(a.values) })
	return p.add(fmt.Sprintf("set %d", len(p.sets)+1), line, lengths, func(point int) Case { return given.at(axes, point) })
}

// values reads what follows a key.
func (p *parser) values(name token) (words []token, err error) {
	switch colon := p.next(); {
	case colon.mark != ':' && name.isComment():
		return nil, tomlfile.FaultAt(name.line, `a comment is written #: "text"`)
	case colon.mark != ':':
		return nil, tomlfile.FaultAt(name.line, "%v needs a colon after it", name)
	}
	next := p.next()
	if next.mark == word {
		return []token{next}, nil
	} else if next.mark != '[' {
		return nil, tomlfile.FaultAt(next.line, "%v needs a value, and here is %v", name, next)
	}
	for next = p.next(); next.mark == word; next = p.next() {
		words = append(words, next)
	}
	if next.mark != ']' {
		return nil, tomlfile.FaultAt(next.line, "the list from line %d needs its ], and here is %v", name.line, next)
	}
	return words, nil
}

func (p *parser) pair(given ubertestSet, name token, words []token) error {
	k, err := findKey(name)
	if err != nil {
		return err
	}
	if _, twice := given[k.name]; twice {
		return tomlfile.FaultAt(name.line, "%s is given twice in this set", k.name)
	}
	if k.single && len(words) > 1 {
		return tomlfile.FaultAt(name.line, "%s takes one value", k.name)
	}
	var values []string
	for _, w := range words {
		value, err := k.read(w)
		if k.name == "prov_name" {
			if err = plan.Option("transport").Set(&model.Spec{}, "ofi:"+value); err != nil {
				err = tomlfile.FaultAt(w.line, "prov_name: %w", err)
			}
		}
		if err != nil {
			return err
		}
		values = append(values, value)
	}
	if k.name == "node" || k.name == "service" {
		p.warn(name.line, k.name+" is passed over: HOST on the command line decides")
	}
	if k.zero != "" && len(values) > 1 && slices.Contains(values[1:], k.zero) {
		values = values[:1+slices.Index(values[1:], k.zero)]
		p.warn(name.line, "as in fi_ubertest, "+k.spell(k.zero)+" ends the list of "+k.name+" unless it comes first")
	}
	given[k.name] = values
	return nil
}

func (p *parser) warn(line int, sentence string) {
	if !p.warned[sentence] {
		p.warned[sentence] = true
		p.Warnings = append(p.Warnings, fmt.Sprintf("%s: line %d: %s", p.Name, line, sentence))
	}
}
