package screen

import (
	"testing"

	"github.com/checkup/checkup/internal/testutil"
)

func TestIsErrorResult_Lookup(t *testing.T) {
	for result, expected := range map[string]bool{
		"Error: user not found":                  true,
		"[ERROR] no route":                       true,
		"ValueError: bad date":                   true,
		"HTTP 503":                               true,
		"404 Not Found":                          true,
		"Traceback (most recent call last):":     true,
		"<tool_use_error>No file":                true,
		"{'error': 'down'}":                      true,
		"查询失败：系统繁忙":                              true,
		`{"error":{"code":5}}`:                   true,
		`{"success":false}`:                      true,
		`{"status":"ERROR"}`:                     true,
		`{"status":502}`:                         true,
		`{"errcode":40001}`:                      true,
		"":                                       false,
		"No errors found":                        false,
		"Error handling is covered in chapter 3": false,
		"404":                                    false,
		"{'error': None}":                        false,
		`{"error":null,"errors":[],"errcode":0}`: false,
		`{"status":"failed"}`:                    false,
		`{"log":{"error":"old"}}`:                false,
		`{"code":415}`:                           false,
	} {
		testutil.AssertEqual(t, "isErrorResult of "+result, expected, isErrorResult(result, false))
	}
}

func TestIsErrorResult_FailedWrite(t *testing.T) {
	testutil.AssertEqual(t, "isErrorResult", true, isErrorResult(`{"status":"failed"}`, true))
}

func TestIsErrorResult_InvalidJSON(t *testing.T) {
	for result, expected := range map[string]bool{
		`{"error":{"message":"trunca`:          true,
		`{"error":"down","log":"trunca`:        true,
		`{"error":"down"} (after 3 attempts)`:  true,
		"{\"id\":1}\n{\"error\":\"down\"}":     true,
		"{\"log\":\"a\nb\",\"success\":false}": true,
		`{"error":"\users is missing"}`:        true,
		`{"error": None}`:                      false,
		`{"log":{"error":"old"`:                false,
		`{"note":"a \"error\": 1"`:             false,
		`{"error":`:                            false,
	} {
		testutil.AssertEqual(t, "isErrorResult of "+result, expected, isErrorResult(result, false))
	}
}
