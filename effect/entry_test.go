package effect_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

func trial(options effect.Options, counts ...int64) *effect.Study {
	return must(effect.NewTrial(must(table.FromCounts(table.Binary, counts...)), options))
}

func TestEntryOfARejectedModel(t *testing.T) {
	study := trial(effect.Options{Interval: infer.Exact, Certificate: true}, 90, 5, 3, 2, 5, 90, 2, 3)
	r := must(study.Analyze(t.Context(), must(query.Parse("E[Y(X=1) - Y(X=0)]", nil))))
	text := string(must(json.Marshal(r.Bounds[0])))
	for _, want := range []string{`"status":"incompatible","lower":null,"upper":null,"fitted":{`, `"level":0.95,"lower":null,"upper":null}`} {
		if !strings.Contains(text, want) {
			t.Errorf("%s lacks %s", text, want)
		}
	}
	if len(r.Notes) != 1 || !r.Notes.Has("interval-empty") || !r.Rejected() {
		t.Errorf("got the notes %v, and rejected is %v", r.Notes, r.Rejected())
	}
	if err := verify(r); err != nil {
		t.Error(err)
	}
}

func TestBoundsPastTheLargestNumberAreRefused(t *testing.T) {
	study := trial(effect.Options{}, 9, 1, 0, 0, 1, 1, 2, 8)
	if entry, err := study.Bound(t.Context(), must(query.Parse("1e400 * E[Y(X=1)]", nil))); err == nil {
		t.Errorf("got %v", entry.Span)
	}
}

func TestLikelihoodOnAThinTableIsNoted(t *testing.T) {
	for scale, want := range map[int64]int{1: 1, 10: 0} {
		study := trial(effect.Options{Interval: infer.Likelihood}, 5*scale, 2*scale, scale, scale, scale, scale, 2*scale, 5*scale)
		must(study.Answer(t.Context(), must(query.Parse(ace, nil))))
		if notes := *study.Notes(); len(notes) != want {
			t.Errorf("%d an arm: got the notes %v", 9*scale, notes)
		}
	}
}
