package config

import (
	"testing"

	"github.com/checkup/checkup/internal/testutil"
)

func TestComputeSettingsHash(t *testing.T) {
	type settings struct{ query, extraBody string }
	// The settings within a group must identify the same judge, and different groups must identify different judges.
	groups := [][]settings{
		{{}, {extraBody: `{}`}, {query: "key=a&code=b&api-key=c&access_token=d&custom=provider-key"},
			{extraBody: `{"api_key":"a"}`}},
		{{query: "api-version=1&a=b"}, {query: "a=b&subscription-key=c&api-version=1"}},
		{{query: "api-version=2&a=b"}},
		{{query: "a=b;c"}},
		{{extraBody: `{"a":{"b":1.0,"c":2},"d":null}`}, {extraBody: `{"d":null, "a":{"c":2,"b":1.00}}`}},
		{{extraBody: `{"seed":9007199254740992}`}},
		{{extraBody: `{"seed":9007199254740993}`}},
		{{extraBody: `{"stop_token":"a"}`}},
	}
	groupByHash := map[string]int{"": 0}
	for index, group := range groups {
		for _, member := range group {
			cfg := Config{BaseURL: "http://provider.test/v1?" + member.query, ExtraBody: member.extraBody}
			cfg.APIKey = "provider-key"
			hash := cfg.ComputeSettingsHash()
			if _, isKnown := groupByHash[hash]; !isKnown {
				groupByHash[hash] = index
			}
			testutil.AssertEqual(t, "group of "+member.query+member.extraBody, index, groupByHash[hash])
		}
	}
	testutil.AssertEqual(t, "hash count", len(groups), len(groupByHash))
}
