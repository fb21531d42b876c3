package history

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/store"
	"github.com/bandscope/bandscope/internal/topology"
	"github.com/bandscope/bandscope/test/fattree"
)

func sampleDiscovery() Discovery {
	tree := fattree.New(2, 1, 1)
	tree.Taken = time.Date(2026, 12, 30, 7, 0, 0, 0, time.UTC)
	tree.Degrade(topology.End{Node: fattree.Leaf(1), Port: 2}, topology.Rate{Width: 1, Speed: "HDR"})
	found := NewDiscovery(tree.Subnet, doctor.ExamineSubnet(tree.Subnet, nil), "node1")
	found.ID, found.Label = "20261230-070000-sample", "installed"
	return found
}

func TestADiscoveryOpensWhole(t *testing.T) {
	want, fresh := sampleDiscovery(), store.Store{Folder: t.TempDir()}
	if err := want.Save(fresh); err != nil {
		t.Fatal(err)
	}
	for _, from := range []store.Store{fresh, {Folder: samples}} {
		got, err := FindDiscovery(from, "installed", func(err error) { t.Error(err) })
		if err != nil || !reflect.DeepEqual(got.Subnet, want.Subnet) || got.Findings[0].End != want.Findings[0].End {
			t.Errorf("%s: %v, %+v", from.Folder, err, got)
		}
	}
	if shown, _ := filepath.Glob(fresh.Folder + "/[^.]*"); shown != nil {
		t.Errorf("ls shows %s", shown)
	}
}

func TestADiscoveryBetweenRunsHidesNoChange(t *testing.T) {
	found := sampleDiscovery().Header
	run := func(later time.Duration, qps string) store.Header {
		return store.Header{
			ID: "run" + qps, Started: found.Started.Add(later),
			Given: map[string]string{"qps": qps}, Used: store.Options("qps=" + qps),
		}
	}
	runs := []store.Header{run(-time.Hour, "1"), run(time.Hour, "4")}
	from, discoveries := Newest(2, runs, []store.Header{found})
	var table strings.Builder
	err := Table(&table, runs, from, discoveries...)
	rows := strings.Split(table.String(), "\n")
	if err != nil || len(rows) != 4 || !strings.Contains(rows[1], "subnet of 4 links  1 finding") || !strings.Contains(rows[2], "qps 1→4") {
		t.Errorf("%v\n%s", err, &table)
	}
}

func TestADiscoveryIsNotTakenForAMissingRun(t *testing.T) {
	from := store.Store{Folder: t.TempDir()}
	if err := sampleDiscovery().Save(from); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"installed": "subnet diff", "070000": "subnet diff", "other": "no such file"} {
		_, err := NewIndex(from, func(err error) { t.Error(err) }).Records(name)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q in it", name, err, want)
		}
	}
}
