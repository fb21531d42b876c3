package topology

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/units"
)

// The limits of a dump. A subnet has at most 49,151 LIDs, and one of four levels has eight ports for each.
const (
	LargestDump = 128 << 20
	mostPorts   = 500_000
	mostLines   = 3_000_000
	longestLine = 16 << 10
	// mostStrays is the number of lines of other text that may stand above or below a dump.
	mostStrays  = 1000
	highestPort = 255
	highestLID  = 0xffff
)

// FromFile is the Source of a dump.
const FromFile = "file"

// A form is one of the layouts that the stock tools print.
type form struct {
	name string
	// begins matches the start of its lines, so that a damaged one is not taken for a prompt.
	begins *regexp.Regexp
	// read takes one line, and is false if it is not of the form.
	read func(*dump, string) bool
}

var (
	recordsForm = &form{"ibnetdiscover", regexp.MustCompile(
		`^((Switch|Ca|Rt)\s+\d|\[\d+\](\s+"|\(|\[ext)|(vendid|devid|(sysimg|switch|ca|rt)guid)=)`), (*dump).readRecord}
	portsForm = &form{"ibnetdiscover -p", regexp.MustCompile(`^(SW|CA|RT)\s+\d`), (*dump).readPort}
	linesForm = &form{"iblinkinfo -l", regexp.MustCompile(`^0x[[:xdigit:]]{16}\s+"`), (*dump).readLinkLine}
	linksForm = &form{"iblinkinfo", regexp.MustCompile(`^(Switch:? 0x|CA: |Router: |.*\] ==\()`), (*dump).readLink}
	forms     = []*form{recordsForm, portsForm, linesForm, linksForm}

	// aside matches what the tools print among a dump's lines: progress, the headings of -g, and their warnings.
	aside = regexp.MustCompile(`^(DR path |Chassis \d|Non-Chassis Nodes|Hostname: |ibwarn: |\S+\.c:\d+; )`)
	// unanswered matches the warning that a node did not say what it is.
	unanswered = regexp.MustCompile(`\.c:\d+; .*Attr 0x11:`)
)

// A dump is the state of reading one.
type dump struct {
	form   *form
	line   int
	subnet *Subnet
	// rows has the ports, in the file's order.
	rows []row
	// node is the one whose ports follow, and next has what has been told of the one to come.
	node *Node
	next Node
	// stray is the first line that is of no form since the dump began, and strays counts those anywhere.
	stray  error
	strays int
	// origin is the GUID of the port from which it was taken.
	origin GUID
}

// ReadDump reads the output of ibnetdiscover, also with -p, or of iblinkinfo, also with -l. It passes over text above
// and below that. It refuses a dump that is damaged or cut short, with the line at which that shows.
func ReadDump(from io.Reader) (*Subnet, error) {
	d := &dump{subnet: &Subnet{Source: FromFile, byGUID: map[GUID]*Node{}}}
	err := eachLine(from, func(number int, line string) error {
		d.line = number
		return d.take(line)
	})
	if err != nil {
		return nil, err
	}
	if len(d.rows) == 0 {
		return nil, cmp.Or(d.stray, errors.New("it has no ports as ibnetdiscover or iblinkinfo prints them"))
	}
	if err := d.assemble(); err != nil {
		return nil, err
	}
	return d.subnet, nil
}

// eachLine trims each line, and leaves out those that are blank.
func eachLine(from io.Reader, take func(number int, line string) error) error {
	limited := &io.LimitedReader{R: from, N: LargestDump + 1}
	lines := bufio.NewScanner(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(make([]byte, longestLine), longestLine)
	lines.Split(splitLines)
	number := 1
	for ; lines.Scan() && limited.N > 0; number++ {
		if number > mostLines {
			return fmt.Errorf("it is past the limit of %d lines", mostLines)
		}
		if line := plain(lines.Text()); line != "" {
			if err := take(number, line); err != nil {
				return cmp.Or(lines.Err(), err)
			}
		}
	}
	switch {
	case limited.N == 0:
		return errors.New("it is past the limit of " + units.Bytes(LargestDump))
	case errors.Is(lines.Err(), bufio.ErrTooLong):
		return atLine(number, "it is past the limit of %s for a line", units.Bytes(longestLine))
	}
	return lines.Err()
}

// splitLines takes a CR alone for the end of a line only where there is no LF.
func splitLines(text []byte, atEnd bool) (advance int, line []byte, err error) {
	if (atEnd || len(text) == longestLine) && bytes.IndexByte(text, '\n') < 0 {
		if end := bytes.IndexByte(text, '\r'); end >= 0 {
			return end + 1, text[:end], nil
		}
	}
	return bufio.ScanLines(text, atEnd)
}

var terminalCode = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

// plain undoes what a terminal's log or a web page adds to a line.
func plain(line string) string {
	if strings.Contains(line, "\x1b") {
		line = terminalCode.ReplaceAllString(line, "")
	}
	return strings.TrimSpace(strings.ReplaceAll(line, "\u00a0", " "))
}

func atLine(number int, format string, arguments ...any) error {
	return fmt.Errorf("line %d: %s", number, fmt.Sprintf(format, arguments...))
}

func (d *dump) take(line string) error {
	if line[0] == '#' {
		d.readComment(line)
		return nil
	}
	if d.form == nil {
		d.form = formOf(line)
	}
	switch {
	case len(d.rows) > mostPorts || len(d.subnet.Nodes) > mostPorts:
		return atLine(d.line, "it is past the limit of %d ports", mostPorts)
	case d.form != nil && d.form.read(d, line):
		return d.stray
	case aside.MatchString(line):
		if d.subnet.Doubts == nil && unanswered.MatchString(line) {
			d.subnet.Doubts = []string{fmt.Sprintf("line %d of the dump says that a node did not answer", d.line)}
		}
		return nil
	}
	return d.takeStray(line)
}

func formOf(line string) *form {
	return lists.First(forms, func(f *form) bool { return f.begins.MatchString(line) })
}

// takeStray bears with other text, such as a prompt, unless more of the dump follows it.
func (d *dump) takeStray(line string) error {
	if d.form != nil && d.stray == nil {
		d.stray = atLine(d.line, "%.60q is not a line that %s prints", line, d.form.name)
	}
	if d.strays++; d.strays > mostStrays || formOf(line) != nil {
		return cmp.Or(d.stray, atLine(d.line, "no output of ibnetdiscover or iblinkinfo has begun by here"))
	}
	return nil
}

func (d *dump) readComment(line string) {
	if c := (cursor{rest: line}); c.accept("# Initiated from node") {
		c.guid()
		c.expect("port")
		d.origin = c.guid()
	}
}
