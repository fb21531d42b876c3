package workspace_test

import (
	"strings"
	"testing"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/run"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/tui/tuitest"
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

func TestResultsAreBounded(t *testing.T) {
	r := tuitest.New(t, model.Spec{}, 80, 24).MeetRoCE().Keys("enter")
	for i := range 3 * workspace.KeptResults {
		r.Keys("r").Feed(1, float64(i+1)).End(model.Completed, "")
	}
	if results := r.Close(); len(results) != workspace.KeptResults || results[workspace.KeptResults-1].BitsPerSecond != 3*workspace.KeptResults {
		t.Errorf("%d results, want the last %d", len(results), workspace.KeptResults)
	}
}

func TestOpeningSpec(t *testing.T) {
	up, none, down := tuitest.RoCEHost("up", 1, 1, ""), model.Host{Name: "bare"}, tuitest.RoCEHost("down", 2, 1, "")
	down.Devices[0].Ports = down.Devices[0].Ports[1:]
	for _, c := range []struct {
		given                   model.Spec
		local, peer             model.Host
		test, transport, notice string
	}{
		{model.Spec{}, up, up, "write_bw", "", ""},
		{model.Spec{}, none, up, "send_bw", workspace.TCP, "bare has no RDMA device, so the test runs on tcp."},
		{model.Spec{Test: "read_lat"}, up, down, "read_lat", "", ""},
		{model.Spec{MinBandwidth: 1e9}, none, up, "write_bw", "", ""},
		{model.Spec{Test: "send_lat"}, up, down, "send_lat", workspace.TCP, "down has no active RDMA port, so the test runs on tcp."},
		{model.Spec{Transport: workspace.TCP}, up, up, "send_bw", workspace.TCP, ""},
		{model.Spec{Transport: "rc"}, none, none, "write_bw", "rc", ""},
		{model.Spec{Device: "mlx5_0"}, none, none, "write_bw", "", ""},
	} {
		if got, notice := plan.Opening(c.given, c.local, c.peer); got.Test != c.test || got.Transport != c.transport || notice != c.notice {
			t.Errorf("%+v: got %s on %q, %q", c.given, got.Test, got.Transport, notice)
		}
	}
}

func TestPresetsAndLastSettingsComeBack(t *testing.T) {
	r := tuitest.New(t, model.Spec{QPs: 4, Device: "mlx5_1"}, 80, 24).MeetRoCE().Keys("2", "Pwide", "enter")
	r.Pick("qps").Keys("right", "p", "enter", "y").Shows("bandscope run write_bw node2 -q 4 -d mlx5_1")
	if err := r.Remember(); err != nil {
		t.Fatal(err)
	}
	for peer, want := range map[string]string{"node2": "mlx5_1", "node3": ""} {
		again := tuitest.Open(t, workspace.Config{Keeper: &history.Keeper{Pair: run.Pair{Peer: peer}}})
		if s := again.Settings.Spec; s.QPs != 4 || s.Device != want {
			t.Errorf("against %s it reopens with %v", peer, plan.SettingsOf(s))
		}
	}
}

func TestHostsAreRereadOnlyOnAnIdleFabricScreen(t *testing.T) {
	for keys, want := range map[string]bool{"": true, "2": false, "enter enter 1": false} {
		r := tuitest.New(t, model.Spec{}, 80, 24).MeetRoCE().Keys(strings.Fields(keys)...)
		before, reread := r.Text(), false
		r.Hosts.Backend.Describe = func(side workspace.Side) (model.Host, error) {
			reread = true
			return r.Hosts.States[side].Host, nil
		}
		if r.Elapse(workspace.RereadInterval).Text() != before {
			t.Errorf("after %q, the reading shows:\n%s", keys, r.Text())
		}
		if r.Await(); reread != want {
			t.Errorf("after %q, reread is %v, want %v", keys, reread, want)
		}
	}
}

func TestALateAnswerFromHostsThatWereLeftIsDropped(t *testing.T) {
	r := tuitest.New(t, model.Spec{}, 80, 24).MeetRoCE()
	r.Hosts.Backend.Describe = func(workspace.Side) (model.Host, error) { return tuitest.RoCEHost("old", 1, 1, ""), nil }
	r.Keys("r", "Hnode3", "enter").Await()
	if name := r.Hosts.Name(workspace.Local); name == "old" {
		t.Errorf("the old hosts' answer shows:\n%s", r.Text())
	}
}

func TestOnlyATimerForAnywhereOutlastsAMove(t *testing.T) {
	r := tuitest.New(t, model.Spec{}, 80, 24).MeetRoCE()
	var here, anywhere bool
	r.After(time.Second, func() { here = true })
	r.AfterAnywhere(time.Second, func() { anywhere = true })
	if r.Keys("Hnode3", "enter").Elapse(time.Second); here || !anywhere {
		t.Errorf("After fired: %v; AfterAnywhere fired: %v", here, anywhere)
	}
}

func TestARunOnHostsThatWereLeftIsKeptAndNotDrawn(t *testing.T) {
	r := tuitest.Running(t).Keys("Hnode3", "enter").MeetRoCE().Keys("enter")
	if len(r.Runs) != 1 || !r.Run().Stopped {
		t.Fatalf("the old run must be stopped, and end before the next starts; there are %d runs", len(r.Runs))
	}
	r.Feed(1, 100e9).End(model.Failed, "old trouble").Shows("◌ starting", "Connecting to")
	if text := r.Text(); strings.Contains(text, "old trouble") || strings.Contains(text, "100.0 Gb/s") {
		t.Errorf("the old run shows:\n%s", text)
	}
	if results := r.Close(); len(results) != 2 || results[0].Error != "old trouble" {
		t.Errorf("got %d results, want the old run's and the new one's", len(results))
	}
}

func TestAWaitingTestDoesNotStartBesideAnotherJob(t *testing.T) {
	r := tuitest.New(t, model.Spec{}, 80, 24).Keys("enter", "enter")
	r.Job = workspace.Mesh
	if r.MeetRoCE(); len(r.Runs) != 0 || r.Job != workspace.Mesh {
		t.Errorf("%d runs began, and the job is %q", len(r.Runs), r.Job)
	}
	r.Shows("The test has not started: a mesh is running.")
}
