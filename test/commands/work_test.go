package commands_test

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/bandscope/bandscope/test/internal/build"
	"github.com/bandscope/bandscope/test/nullverbs"
	"github.com/bandscope/bandscope/test/nullverbs/stock"
)

// No flag may mean less work than it does in perftest: the device must see the same from both.
func TestFlagsMeanTheSameWorkAsInPerftest(t *testing.T) {
	binary, device := build.Binary(t), build.NullDevice(t)
	logged := func(run func(env []string) error) (nullverbs.Counts, error) {
		folder := t.TempDir()
		path := filepath.Join(folder, "log")
		// With this part number, perftest too posts with ibv_wr_* unless it is told not to.
		if err := run([]string{"LD_PRELOAD=" + device, "NULLVERBS_LOG=" + path, "NULLVERBS_PART_ID=4123", "HOME=" + folder}); err != nil {
			return nullverbs.Counts{}, err
		}
		log, err := nullverbs.ReadLog(path)
		return log.Total(), err
	}
	// perftest mostly sleeps, so its runs overlap.
	var group errgroup.Group
	group.SetLimit(2)
	for _, command := range []string{
		"write_bw -s 8 -Q 64", "write_bw -s 8 -Q 1", "write_bw -s 8 -l 32", "write_bw -s 8 -l 32 -Q 8", "write_bw -s 8 -q 4",
		"write_bw -s 100 -I 128", "write_bw -s 64K", "read_bw -s 1K", "atomic_bw", "write_bw -s 8 -Q 64 classic",
	} {
		group.Go(func() error {
			command, classic := strings.CutSuffix(command, " classic")
			ours, theirs := strings.Fields("run "+command+" -n 6400"), strings.Fields("ib_"+command+" -n 6400 -N")
			if classic {
				ours, theirs = append(ours, "--post-api=classic"), append(theirs, "--use_old_post_send")
			}
			got, err := logged(func(env []string) error {
				_, err := stock.Output(stock.Command(t.Context(), env, binary, ours...))
				return err
			})
			if err != nil {
				return err
			}
			want, err := stock.Calibrated(func() (nullverbs.Counts, error) {
				return logged(func(env []string) error {
					_, err := stock.Perftest(t.Context(), env, theirs[0], theirs[1:]...)
					return err
				})
			})
			if got != want || got.Messages == 0 {
				t.Errorf("%s:\nbandscope %+v\nperftest  %+v", command, got, want)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
}
