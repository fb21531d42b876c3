package plan

import (
	"cmp"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/bandscope/bandscope/engine/model"
)

// tuned plays a tuning against a card, in which each run takes a quarter of a second.
func tuned(t *testing.T, start model.Spec, budget time.Duration, card func(model.Spec) float64) (Outcome, time.Duration) {
	t.Helper()
	tuning, err := NewTuning(start, "", budget)
	if err != nil {
		t.Fatal(err)
	}
	began := time.Unix(1, 0)
	now := began
	tuning.Clock = func() time.Time { return now }
	for s, more := tuning.Next(); more; s, more = tuning.Next() {
		s.TxDepth, s.QPs, s.Threads = cmp.Or(s.TxDepth, 128), cmp.Or(s.QPs, 1), cmp.Or(s.Threads, 1)
		s.PostList, s.CQMod, s.Inline = cmp.Or(s.PostList, 1), cmp.Or(s.CQMod, 1), cmp.Or(s.Inline, new(0))
		now = now.Add(time.Second / 4)
		tuning.Take(model.Result{Setup: model.Setup{Spec: s}, Figures: model.Figures{Rate: model.Rate{BitsPerSecond: card(s)}}})
	}
	outcome, _ := tuning.Outcome()
	return outcome, now.Sub(began)
}

func TestTuningFindsTheCheapestThatFillsTheLink(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	link := func(s model.Spec) float64 {
		return min(400, 1.6*float64(s.TxDepth*s.QPs)) * (1 - 0.004*random.Float64())
	}
	for _, start := range []model.Spec{{TxDepth: 1}, {TxDepth: 4096, QPs: 8, Threads: 2}} {
		start.Test, start.Size = "write_bw", 4096
		got, took := tuned(t, start, 15*time.Second, link)
		if s := got.Spec; s.TxDepth != 256 || s.QPs > 1 || s.Threads > 1 || !got.Confirmed || got.Chosen < 0.98*400 || took > 15*time.Second {
			t.Errorf("from %v it chose %v in %v: %+v", SettingsOf(start), SettingsOf(s), took, got.Changes)
		}
	}
}

func TestTuningKeepsToItsBudget(t *testing.T) {
	endless := func(s model.Spec) float64 { return float64(s.TxDepth * s.QPs * s.Threads * s.PostList) }
	if got, took := tuned(t, model.Spec{Test: "write_bw", Size: 4096, TxDepth: 1}, 3*time.Second, endless); took > 3*time.Second || got.Chosen <= got.Start {
		t.Errorf("%+v in %v", got, took)
	}
}

func TestALuckyRunIsNotBelieved(t *testing.T) {
	for luckyRun := range 16 {
		runs := 0
		got, _ := tuned(t, model.Spec{Test: "write_bw", Size: 4096, TxDepth: 32}, time.Minute, func(s model.Spec) float64 {
			runs++
			if runs == luckyRun+2 {
				return 100
			}
			return min(100, float64(s.TxDepth))
		})
		if got.Spec.TxDepth < 128 || got.Chosen != 100 {
			t.Errorf("with run %d lucky: %+v", luckyRun+2, got.Changes)
		}
	}
}
