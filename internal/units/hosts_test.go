package units_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/units"
)

func TestHostRanges(t *testing.T) {
	for names, want := range map[string]string{
		"":                                   "",
		"gpu01":                              "gpu01",
		"gpu03 gpu01 gpu02 gpu07 gpu01":      "gpu[01-03,07]",
		"n9 n10 n11":                         "n[9-11]",
		"n099 n100 n1 n01":                   "n[1,01,099-100]",
		"login gpu1 store gpu2":              "login,gpu[1-2],store",
		"r1n1 r1n2 r2n1 r2n2":                "r1n[1-2],r2n[1-2]",
		"n1-ib0 n2-ib0 n3-ib0":               "n1-ib0,n2-ib0,n3-ib0",
		"10.0.0.1 10.0.0.2":                  "10.0.0.[1-2]",
		"[fd00::1]:9000 [fd00::2]:9000":      "[fd00::1]:9000,[fd00::2]:9000",
		"n99999999998 n99999999999":          "n99999999998,n99999999999",
		"127.0.0.1:4001 127.0.0.1:4002 a a1": "127.0.0.1:[4001-4002],a,a1",
	} {
		if got := units.HostRanges(strings.Fields(names)); got != want {
			t.Errorf("%q gives %q, want %q", names, got, want)
		}
	}
}

// randomNames are in order and distinct, of several shapes and paddings.
func randomNames(seed uint64) (names []string) {
	random := rand.New(rand.NewPCG(seed, 0))
	shapes := []string{"n%[1]d", "n%02[1]d", "n%03[1]d", "r%[2]dn%02[1]d", "gpu%[1]d-ib%[2]d", "n%[1]d.dc%[2]d.test"}
	for range random.IntN(200) {
		shape := shapes[random.IntN(1+int(seed)%len(shapes))]
		names = append(names, fmt.Sprintf(shape, random.IntN(15)+90*random.IntN(2), random.IntN(3)))
	}
	return slices.Compact(slices.Sorted(slices.Values(append(names, "login"))))
}

func TestHostRangesAreReadBack(t *testing.T) {
	for seed := range uint64(100) {
		names := randomNames(seed)
		ranges := units.HostRanges(names)
		read, err := mesh.ReadHosts(ranges)
		if slices.Sort(read); err != nil || !slices.Equal(read, names) {
			t.Fatalf("seed %d: %v gave %s, which is %v: %v", seed, names, ranges, read, err)
		}
	}
}
