//go:build full

package commands_test

import (
	"context"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bandscope/bandscope/test/internal/build"
	"github.com/bandscope/bandscope/test/nullverbs/stock"
)

const (
	rawServer  = " -F --server -B 02:00:00:00:00:01 -E 02:00:00:00:00:02"
	rawClient  = " -F --client -B 02:00:00:00:00:02 -E 02:00:00:00:00:01"
	rawPackets = " -j 127.0.0.2 -J 127.0.0.1 -k 5002 -K 6001"
	// theirs marks a line for perftest 6.29, and cardPaced is the only way in which its burst test starts.
	theirs    = "6.29/"
	cardPaced = " --rate_limit_type PP --rate_units M --rate_limit 1000 --burst_size 128"
)

// A wire joins the raw Ethernet programs of one test.
type wire struct {
	t      *testing.T
	folder string
}

type rawProgram struct {
	log, capture string
	ended        chan struct{}
	err          error
}

func newWire(t *testing.T) wire { return wire{t, t.TempDir()} }

// hasCurrentPerftest says so in the log if it has not.
func hasCurrentPerftest(t *testing.T) bool {
	found := os.Getenv("BANDSCOPE_PERFTEST_629") != ""
	if !found {
		t.Log("BANDSCOPE_PERFTEST_629 is not set, so perftest 6.29 takes no part")
	}
	return found
}

func (w wire) start(line string, switches ...string) *rawProgram {
	own := w.t.TempDir()
	p := &rawProgram{log: filepath.Join(own, "log"), capture: filepath.Join(own, "pcap"), ended: make(chan struct{})}
	words := strings.Fields(line)
	if name, isTheirs := strings.CutPrefix(words[0], theirs); isTheirs {
		words = slices.Replace(words, 0, 1, "stdbuf", "-oL", filepath.Join(os.Getenv("BANDSCOPE_PERFTEST_629"), name))
	} else {
		words = slices.Insert(words, 0, build.Binary(w.t))
	}
	switches = append(switches, "LD_PRELOAD="+build.NullDevice(w.t), "NULLVERBS_LINK=ethernet",
		"NULLVERBS_CLAIMS_PACING=1", "NULLVERBS_FABRIC="+w.folder, "NULLVERBS_PCAP="+p.capture)
	ctx, cancel := context.WithTimeout(w.t.Context(), time.Minute)
	command := stock.Command(ctx, switches, words[0], words[1:]...)
	log, err := os.Create(p.log)
	if err != nil {
		w.t.Fatal(err)
	}
	command.Stdout, command.Stderr = log, log
	go func() {
		defer close(p.ended)
		defer log.Close()
		p.err = command.Run()
	}()
	w.t.Cleanup(func() { cancel(); <-p.ended })
	return p
}

// serve returns once the program takes frames.
func (w wire) serve(line string, switches ...string) *rawProgram {
	p := w.start(line, switches...)
	for !strings.Contains(p.output(), "#bytes") {
		select {
		case <-p.ended:
			w.t.Fatalf("%s: %v\n%s", line, p.err, p.output())
		case <-time.After(10 * time.Millisecond):
		}
	}
	if strings.HasPrefix(line, theirs) {
		time.Sleep(time.Second) // It posts its receives after the heading, and shows nothing of that.
	}
	return p
}

func (p *rawProgram) output() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

// table waits for the program to succeed, and returns its last heading and the figures below that.
func (p *rawProgram) table(t *testing.T) (heading string, figures []float64) {
	t.Helper()
	<-p.ended
	output := p.output()
	// perftest's figures need its clock, which a busy machine keeps it from calibrating. Its traffic does not.
	if p.err != nil && !strings.Contains(output, "Correlation coefficient") {
		t.Fatalf("%v:\n%s", p.err, output)
	}
	heading, rest, _ := strings.Cut(output[strings.LastIndex(output, "\n #")+1:], "\n")
	for word := range strings.FieldsSeq(rest) {
		figure, err := strconv.ParseFloat(word, 64)
		if err != nil {
			break
		}
		figures = append(figures, figure)
	}
	return heading, figures
}

func (p *rawProgram) expectCount(t *testing.T, want float64) {
	t.Helper()
	_, figures := p.table(t)
	if (len(figures) < 2 || figures[1] != want) && !strings.Contains(p.output(), "Correlation coefficient") {
		t.Errorf("want %g frames:\n%s", want, p.output())
	}
}

func (p *rawProgram) expectError(t *testing.T, want string) {
	t.Helper()
	<-p.ended
	if p.err == nil || !strings.Contains(p.output(), want) {
		t.Errorf("%v, want %q:\n%s", p.err, want, p.output())
	}
}

// frames are those that the program has sent.
func (p *rawProgram) frames() (frames [][]byte) {
	const fileHeader, recordHeader = 24, 16
	rest, _ := os.ReadFile(p.capture)
	for rest = rest[min(len(rest), fileHeader):]; len(rest) > 0; {
		end := recordHeader + binary.NativeEndian.Uint32(rest[8:])
		frames, rest = append(frames, rest[recordHeader:end]), rest[end:]
	}
	return frames
}

// pairings are the prefixes of a server's and a client's line.
func pairings(t *testing.T) [][2]string {
	if !hasCurrentPerftest(t) {
		return [][2]string{{}}
	}
	return [][2]string{{}, {theirs, ""}, {"", theirs}}
}

func TestRawFlowsTakeTurns(t *testing.T) {
	const sourcePort, destinationPort = 34, 36
	for line, burst := range map[string]int{
		"raw_ethernet_bw --flows_burst 4":           4,
		"raw_ethernet_bw --flows_burst 4 -s 64":     4,
		"raw_ethernet_bw -l 8 --use_old_post_send ": 1,
		"raw_ethernet_lat":                          1,
	} {
		for _, ends := range pairings(t) {
			// perftest changes the flow of only the first frame of a list.
			if ends[1] == theirs && strings.Contains(line, "-l") {
				continue
			}
			t.Run(ends[0]+" "+ends[1]+" "+line, func(t *testing.T) {
				w, line := newWire(t), line+" -n 120 --flows 3"+rawPackets
				server := w.serve(ends[0] + line + rawServer)
				client := w.start(ends[1] + line + rawClient)
				client.expectCount(t, 120)
				server.expectCount(t, 120)
				for i, frame := range client.frames() {
					from, to := binary.BigEndian.Uint16(frame[sourcePort:]), binary.BigEndian.Uint16(frame[destinationPort:])
					if flow := uint16(i / burst % 3); from != 5002+flow || to != 6001+flow {
						t.Fatalf("frame %d went from port %d to %d", i, from, to)
					}
				}
			})
		}
	}
}

func TestRawServerTakesOnlyItsFlows(t *testing.T) {
	w, line := newWire(t), "raw_ethernet_bw -n 120"+rawPackets
	server := w.serve(line + rawServer + " --flows 2")
	w.start(line+rawClient+" --flows 3").expectCount(t, 120)
	server.expectCount(t, 80)
}

func TestBurstsDrawTheirReplies(t *testing.T) {
	for _, ends := range pairings(t) {
		t.Run(ends[0]+" "+ends[1], func(t *testing.T) {
			w := newWire(t)
			line := func(end int) string {
				pace := map[string]string{theirs: cardPaced}[ends[end]]
				return ends[end] + "raw_ethernet_burst_lat -n 200 --reply_every 4 -Q 1 -U --flows 2" + rawPackets + pace
			}
			server := w.serve(line(0) + rawServer)
			client := w.start(line(1) + rawClient)
			client.expectCount(t, 200)
			if _, figures := server.table(t); figures != nil || len(server.frames()) != 50 || len(client.frames()) != 200 {
				t.Errorf("%d frames drew %d replies, and the server printed %v", len(client.frames()), len(server.frames()), figures)
			}
			if output := client.output(); ends[1] == "" && (!strings.Contains(output, "\n50, ") || strings.Contains(output, "\n51, ")) {
				t.Errorf("want 50 times:\n%s", output)
			}
		})
	}
}

// Each way takes 20 ms, and the frames do not wait for each other.
func TestBurstsAreTimedAsHalfARoundTrip(t *testing.T) {
	const slow = "NULLVERBS_LATENCY_NS=20000000"
	w, line := newWire(t), "raw_ethernet_burst_lat -n 20 --rate_limit 200 --rate_units p --burst_size 5"
	w.serve(line+rawServer, slow)
	if _, figures := w.start(line+rawClient, slow).table(t); len(figures) < 3 || figures[2] < 20_000 {
		t.Errorf("the figures are %v", figures)
	}
}

func TestBurstsWithALossHaveNoFigures(t *testing.T) {
	const line = "raw_ethernet_burst_lat -n 100"
	newWire(t).start(line+rawClient).expectError(t, "no reply came")

	w := newWire(t)
	server := w.serve(line + rawServer)
	w.start(line+rawClient, "NULLVERBS_DROP=30").expectError(t, "only 97 of 100 replies came")
	server.expectError(t, "stalled")

	w = newWire(t)
	w.serve(line + rawServer)
	// At this pace a reply comes long before the client has asked for one.
	w.start(line+rawClient+" --reply_every 30 --rate_limit 5 --rate_units p --burst_size 1").expectError(t, "replies were due")
}

func TestForwarderReturnsEachFrame(t *testing.T) {
	for _, ends := range pairings(t) {
		if ends[0] == theirs {
			continue // It sends the bytes of its send buffer, and not the frames that came.
		}
		t.Run(ends[1], func(t *testing.T) {
			w, line := newWire(t), "raw_ethernet_bw -n 300 -s 512 --ethertype 0x88b5"
			server := w.serve(line + rawServer + " -v")
			client := w.start(ends[1] + line + rawClient + " -b")
			client.expectCount(t, 300)
			server.expectCount(t, 300)
			sent, returned := client.frames(), server.frames()
			if len(returned) != len(sent) {
				t.Fatalf("%d of %d frames came back", len(returned), len(sent))
			}
			for i, frame := range sent {
				if !slices.Equal(returned[i], slices.Concat(frame[6:12], frame[:6], frame[12:])) {
					t.Fatalf("frame %d came back as % x", i, returned[i])
				}
			}
		})
	}
}

func TestSnifferCountsWhatOthersTake(t *testing.T) {
	w, line := newWire(t), "raw_ethernet_bw -n 100"+rawPackets
	server := w.serve(line + rawServer + " -s 512")
	sniffer := w.serve("raw_ethernet_bw -n 100 --server --sniffer -B 02:00:00:00:00:09")
	w.start(line+rawClient+" -s 512").expectCount(t, 100)
	server.expectCount(t, 100)
	sniffer.expectCount(t, 100)
	if !strings.Contains(sniffer.output(), "100 of the 100 frames were shorter than 1518 bytes") {
		t.Errorf("no warning:\n%s", sniffer.output())
	}
}

func TestEachMemberOfAGroupGetsItsFrames(t *testing.T) {
	for _, ends := range pairings(t) {
		if ends[0] == theirs {
			continue // It joins with ibv_attach_mcast, which the device has only on UD.
		}
		w, line := newWire(t), "raw_ethernet_bw -F -n 100 --raw_mcast -B 02:00:00:00:00:01 -j 127.0.0.2 -J 239.1.2.3 -k 7 -K 9"
		members := []*rawProgram{w.serve(line + " --server"), w.serve(line + " --server")}
		w.start(ends[1]+line+" --client").expectCount(t, 100)
		for _, member := range members {
			member.expectCount(t, 100)
		}
	}
}

func TestShortestFramesRunByTheClock(t *testing.T) {
	_, figures := newWire(t).start("raw_ethernet_bw -s 64 -D 3 -f 1 --rate_limit 1000 --rate_units p" + rawClient).table(t)
	if len(figures) < 2 || figures[0] != 64 || figures[1] == 0 {
		t.Errorf("the figures are %v", figures)
	}
}

func TestRulesAreTimed(t *testing.T) {
	w, line := newWire(t), "raw_ethernet_fs_rate"+rawServer+rawPackets
	heading, figures := w.start(line + " -n 500 -q 2").table(t)
	if len(figures) != 6 || figures[0] != 1000 || figures[1] > figures[3] || figures[3] > figures[2] {
		t.Errorf("the figures are %v", figures)
	}
	if _, timed := w.start(line + " -D 1").table(t); len(timed) != 3 || timed[0] == 0 {
		t.Errorf("by the clock, the figures are %v", timed)
	}
	w.start(line, "NULLVERBS_FAIL_NAME=ibv_create_flow", "NULLVERBS_FAIL_CALL=7").expectError(t, "cannot make flow rule 7")
	if !hasCurrentPerftest(t) {
		return
	}
	if want, _ := w.start(theirs + line).table(t); strings.HasPrefix(want, " #") && heading != want {
		t.Errorf("the heading is %q, and perftest's %q", heading, want)
	}
}
