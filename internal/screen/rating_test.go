package screen

import (
	"testing"

	"github.com/checkup/checkup/internal/testutil"
)

func TestHasLowRating(t *testing.T) {
	for metadata, expected := range map[string]bool{
		`{"rating":2}`:                      true,
		`{"User Rating":"1"}`:               true,
		`{"csat_score":"3/10"}`:             true,
		`{"feedback":{"rating":"dislike"}}`: true,
		`{"feedback":"thumbs_down"}`:        true,
		`{"thumbsUp":false}`:                true,
		`{"feedback":{"score":0}}`:          true,
		`{"nps":6}`:                         true,
		`{"评价":"差评"}`:                       true,
		``:                                  false,
		`{"rating":3}`:                      false,
		`{"rating":null}`:                   false,
		`{"rating":""}`:                     false,
		`{"rating":0.9}`:                    false,
		`{"feedback":1}`:                    false,
		`{"rating_count":1}`:                false,
		`{"reward":0,"score":0}`:            false,
		`{"info":{"rating":1}}`:             false,
	} {
		testutil.AssertEqual(t, "hasLowRating of "+metadata, expected, hasLowRating([]byte(metadata)))
	}
}
