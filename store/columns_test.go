package store

import (
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/jackc/pgx/v5"
	"pgregory.net/rapid"

	"github.com/checkup/checkup/internal/domain"
)

func TestEncodeIDSet_RoundTrip(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	rapid.Check(t, func(t *rapid.T) {
		ids := domain.IDSet{}
		expectedMembership := map[int64]bool{}
		for range rapid.IntRange(0, 30).Draw(t, "changeCount") {
			start := rapid.Int64Range(1, 300).Draw(t, "start")
			start += rapid.SampledFrom([]int64{0, 1 << 40}).Draw(t, "offset")
			isMember := rapid.Bool().Draw(t, "isMember")
			for index := range rapid.Int64Range(1, 70).Draw(t, "length") {
				if isMember {
					ids.AddID(start + index)
				} else {
					ids.RemoveID(start + index)
				}
				expectedMembership[start+index] = isMember
			}
		}
		for id, expected := range expectedMembership {
			if actual := ids.ContainsID(id); actual != expected {
				t.Fatalf("ContainsID(%d): expected %t, actual %t", id, expected, actual)
			}
		}

		maps.DeleteFunc(expectedMembership, func(_ int64, isMember bool) bool { return !isMember })
		expectedIDs := slices.Sorted(maps.Keys(expectedMembership))
		if actual := ids.CountIDs(); actual != int64(len(expectedIDs)) {
			t.Fatalf("CountIDs: expected %d, actual %d", len(expectedIDs), actual)
		}
		actualIDs, err := f.queryRows(ctx, pgx.RowTo[int64], `
			SELECT generate_series(lower(r), upper(r) - 1) FROM unnest($1::int8multirange) r`, encodeIDSet(ids))
		if err != nil {
			t.Fatalf("unexpected error: %v", err)
		}
		if diff := cmp.Diff(expectedIDs, actualIDs, cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("ids in Postgres differ (-expected +actual):\n%s", diff)
		}
	})
}
