package objectstore

import (
	"strings"
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
)

func TestLocation_MatchesKey(t *testing.T) {
	keys := []string{
		"a.jsonl", "logs/", "logs/a.jsonl", "logs/2027/b.csv.gz", "logs/2027/firehose-1", "logs/_SUCCESS",
		"logs/.tmp/c.json", "logs/image.png", "logs-old/d.json", "x [1] 100%.json",
	}
	directoryKeys := []string{"logs/a.jsonl", "logs/2027/b.csv.gz", "logs/2027/firehose-1"}
	for pattern, expected := range map[string][]string{
		"":                {keys[0], keys[2], keys[3], keys[4], keys[8], keys[9]},
		"logs":            directoryKeys,
		"logs/":           directoryKeys,
		"logs/image.png":  {"logs/image.png"},
		"logs/20*":        directoryKeys[1:],
		"**/*.jsonl":      {"a.jsonl", "logs/a.jsonl"},
		"x [1] 100%.json": {"x [1] 100%.json"},
		"log":             nil,
	} {
		location, err := ParseLocation("s3://bucket/"+pattern, domain.InputOptions{})
		testutil.RequireNoError(t, err)
		var actual []string
		for _, key := range keys {
			if strings.HasPrefix(key, location.getListPrefix()) && location.matchesKey(key) {
				actual = append(actual, key)
			}
		}
		testutil.AssertEqual(t, "keys of "+pattern, expected, actual)
	}
}

func TestParseLocation_RejectsCredentialsWithoutQuotingThem(t *testing.T) {
	for _, address := range []string{
		"s3://user:SECRET@bucket/logs", "s3://user:SECRET/x@bucket/logs", "azblob://logs?sig=SECRET",
		"s3://bucket?endpoint=http://user:SECRET@localhost", "https://localhost/SECRET", "s3:///SECRET",
		"s3://bucket?endpoint=http://localhost&endpoint=http://user:SECRET@localhost", "gs://logs?SECRET",
	} {
		_, err := ParseLocation(address, domain.InputOptions{})
		testutil.RequireEqual(t, "CodeInvalid for "+address, true, domain.HasCode(err, domain.CodeInvalid))
		testutil.AssertNotContains(t, "error", err.Error(), "SECRET")
	}
}

func FuzzParseLocation(f *testing.F) {
	f.Add("s3://bucket/logs/{a,b}/*.json?region=eu-west-1", "logs/a/1.json")
	f.Add("gs://bucket/logs", "logs/1.json")
	f.Fuzz(func(t *testing.T, address, key string) {
		location, err := ParseLocation(address, domain.InputOptions{})
		if err != nil {
			testutil.RequireEqual(t, "CodeInvalid", true, domain.HasCode(err, domain.CodeInvalid))
			return
		}
		hasPrefix := strings.HasPrefix(key, location.getListPrefix())
		if location.matchesKey(key) && !location.isGlob() && !hasPrefix {
			t.Errorf("key %q matches %q, but lacks the prefix of the listing", key, address)
		}
	})
}
