package main

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/bandscope/bandscope/test/internal/preload"
	"github.com/bandscope/bandscope/test/nullverbs/stock"
)

//go:embed bare/bare.c
var bareSource string

// A workload is one queue pair's traffic of 8-byte messages, which each of the programs can make.
type workload struct {
	test, transport   string
	signalEvery, list int
	// atReceiver times the receives in place of the requests.
	atReceiver bool
}

const sendDepth, receiveDepth = 128, 512

func (w workload) isLatency() bool { return strings.HasSuffix(w.test, "_lat") }

// options are those that tell one workload from another. Both tools spell them alike.
func (w workload) options() (text string) {
	if w.transport != "RC" {
		text = " -c " + w.transport
	}
	switch {
	case w.atReceiver && w.list > 1:
		return fmt.Sprintf("%s --recv_post_list %d", text, w.list)
	case w.atReceiver || w.isLatency():
		return text
	case w.list > 1:
		return fmt.Sprintf("%s -l %d", text, w.list)
	}
	return fmt.Sprintf("%s -Q %d", text, w.signalEvery)
}

func (w workload) String() string {
	if w.atReceiver {
		return w.test + w.options() + " at the receiver"
	}
	return w.test + w.options()
}

// messages outlast the stopwatch. perftest keeps the time of each trip, and so gets fewer of those.
func (w workload) messages() int {
	if w.isLatency() {
		return 8_000_000
	}
	return 48_000_000
}

func (w workload) perftestFlags() string {
	flags := fmt.Sprintf("%s -s 8 -n %d", w.options(), w.messages())
	if !w.isLatency() {
		flags += fmt.Sprintf(" -t %d", sendDepth)
	}
	if w.test == "send_bw" {
		flags += fmt.Sprintf(" -r %d", receiveDepth)
	}
	return flags
}

func (w workload) bandscopeFlags() string {
	return strings.NewReplacer("_", "-", w.transport, strings.ToLower(w.transport)).Replace(w.perftestFlags())
}

// calls are the verbs with which the bare loop posts and polls.
type calls struct{ builder, extended, relay bool }

// bareLoop compiles the loop for a workload, once, and returns the program.
func (t *tools) bareLoop(ctx context.Context, w workload, with calls) (string, error) {
	verb, _, _ := strings.Cut(strings.ToUpper(w.test), "_")
	depth := sendDepth
	if w.atReceiver {
		verb, depth = "RECEIVE", receiveDepth
	}
	defined := strings.NewReplacer("true", "1", "false", "0").Replace(fmt.Sprintf(
		"-DVERB=%s -DMESSAGES=%d -DDEPTH=%d -DSIGNAL_EVERY=%d -DLIST=%d -DWR_API=%t -DEXTENDED=%t -DRELAY=%t -DSRD=%t",
		verb, w.messages(), depth, w.signalEvery, w.list, with.builder, with.extended, with.relay, w.transport == "SRD"))
	return preload.Once(t.folder, "bare"+strings.ReplaceAll(defined, " ", ""), func(path string) error {
		source := filepath.Join(t.folder, "bare.c")
		if err := os.WriteFile(source, []byte(bareSource), 0o600); err != nil {
			return err
		}
		arguments := append(strings.Fields(defined), "-O2", "-o", path, source, "-libverbs", "-lefa")
		_, err := stock.Output(stock.Command(ctx, nil, cmp.Or(os.Getenv("CC"), "cc"), arguments...))
		return err
	})
}

// nullCases hold bandscope against the bare loop where the device's calls cost next to nothing.
func nullCases() (rows []benchCase) {
	for _, api := range []string{"classic", "wr"} {
		for _, w := range postings("write_bw", "RC") {
			bare := func(ctx context.Context, t *tools) (float64, error) {
				program, err := t.bareLoop(ctx, w, calls{builder: api == "wr"})
				if err != nil {
					return 0, err
				}
				output, err := stock.Output(stock.Command(ctx, t.env, program))
				if err != nil {
					return 0, err
				}
				rate, err := figureIn(output, `(\d+) messages a second`)
				return rate / 1e6, err
			}
			rows = append(rows, benchCase{
				name: fmt.Sprintf("null %s, %s / bare", w, api), against: "the bare loop",
				format: "%.1f M msg/s", target: atLeast(0.9),
				round: inTurn(bandscope(w.test+w.bandscopeFlags()+" --post-api "+api, millionsOfMessages), bare),
			})
		}
	}
	return rows
}
