package iv_test

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/table"
)

func TestSummariesMatchFullAnalyses(t *testing.T) {
	t.Parallel()
	random, unreadable := rand.New(rand.NewPCG(9, 10)), errors.New("unreadable")
	tables := make([]*table.Table, 600)
	for i := range tables {
		tables[i] = counted(t, table.Binary, randomBinary(random))
	}
	groups := iv.Groups{Len: len(tables), Table: func(i int) (*table.Table, error) {
		if i%100 == 0 {
			return nil, unreadable
		}
		return tables[i], nil
	}}
	options := iv.Options{Interval: effect.NoInterval}
	summary, err := groups.Summarise(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	next := 0
	err = groups.Each(t.Context(), iv.Analyze, options, func(i int, r *iv.Result, err error) error {
		group := summary.Groups[i]
		if next++; i != next-1 || errors.Is(err, unreadable) != (i%100 == 0) || !errors.Is(group.Err, err) {
			t.Fatalf("group %d came at %d, with the errors %v and %v", i, next-1, err, group.Err)
		}
		for j, got := range group.Bounds {
			if want := r.Bounds[j]; r.Table != tables[i] || got.Status != want.Status || !got.Lower.Matches(want.Lower) || !got.Upper.Matches(want.Upper) {
				t.Fatalf("group %d: %s is %v, want %v", i, got.Target, got.Span, want.Span)
			}
		}
		return nil
	})
	if err != nil || next != len(tables) {
		t.Errorf("stopped after %d groups: %v", next, err)
	}
}

func TestAMistakeInOptionsStopsAllGroups(t *testing.T) {
	groups := iv.Groups{Len: 3, Table: func(int) (*table.Table, error) { return table.FromCounts(table.Binary, lipidCounts...) }}
	err := groups.Each(t.Context(), iv.Analyze, asking("ate"), func(int, *iv.Result, error) error { return nil })
	if !option.IsMistake(err) {
		t.Errorf("got the error %v", err)
	}
}
