package config

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/checkup/checkup/internal/testutil"
)

func loadConfig(t *testing.T, environ ...string) Config {
	t.Helper()
	cfg, err := LoadConfig(append([]string{"CHECKUP_HOME=/data"}, environ...))
	testutil.RequireNoError(t, err)
	return cfg
}

func TestLoadConfig_Defaults(t *testing.T) {
	cfg := loadConfig(t, "CHECKUP_BATCH_SIZE=", "OPENAI_API_KEY=k")
	testutil.AssertEqual(t, "BatchSize", 8, cfg.BatchSize)
	testutil.AssertEqual(t, "Concurrency", 64, cfg.Concurrency)
	testutil.AssertEqual(t, "Timeout", 5*time.Minute, cfg.Timeout)
	testutil.AssertEqual(t, "RepairTimeout", 2*time.Minute, cfg.RepairTimeout)
	testutil.AssertEqual(t, "BaseURL", "", cfg.BaseURL)
}

func TestRequireProvider(t *testing.T) {
	err := loadConfig(t, "OPENAI_API_KEY=k").RequireProvider()
	testutil.RequireErrorContains(t, err, "OPENAI_BASE_URL", "OPENAI_MODEL")
	testutil.RequireNoError(t, loadConfig(t, "OPENAI_BASE_URL=localhost:1", "OPENAI_MODEL=m").RequireProvider())
}

func TestLoadConfig_NormalizesValues(t *testing.T) {
	cfg := loadConfig(t,
		"OPENAI_MODEL= m\r",
		"CHECKUP_OUTPUT_MODE=JSON-Object",
		"CHECKUP_TIMEOUT=90S",
		"CHECKUP_PRICE_INPUT=0",
		"CHECKUP_PRICE_OUTPUT=.5",
		`CHECKUP_EXTRA_BODY={ "a": "b=c" }`,
		"CHECKUP_SMTP_URL=smtps://mail.example.com",
		"CHECKUP_EMAIL_FROM=Checkup <c@example.com>",
		`CHECKUP_EMAIL_TO=a@example.com; "Lee, B" <b@example.com>`,
	)
	testutil.AssertEqual(t, "Model", "m", cfg.Model)
	testutil.AssertEqual(t, "OutputMode", ModeJSONObject, cfg.OutputMode)
	testutil.AssertEqual(t, "Timeout", 90*time.Second, cfg.Timeout)
	testutil.AssertEqual(t, "PriceOutput", 0.5, cfg.PriceOutput)
	testutil.AssertEqual(t, "ExtraBody", `{"a":"b=c"}`, cfg.ExtraBody)
	testutil.AssertEqual(t, "EmailTo", []string{"a@example.com", "b@example.com"}, cfg.Alerts.EmailTo)
}

func TestLoadConfig_NormalizesBaseURL(t *testing.T) {
	for value, expected := range map[string]string{
		"https://api.openai.com/v1/":                    "https://api.openai.com/v1",
		"API.OpenAI.com":                                "https://api.openai.com/v1",
		"HTTPS://api.deepseek.com/":                     "https://api.deepseek.com",
		"https://x.openai.azure.com/":                   "https://x.openai.azure.com/openai/v1",
		"localhost:11434":                               "http://localhost:11434",
		"[::1]:8080/v1":                                 "http://[::1]:8080/v1",
		"http://host/v1/chat/completions?api-version=1": "http://host/v1?api-version=1",
		"http://ann:pw@host/a%2Fb/v1#top":               "http://ann:pw@host/a%2Fb/v1",
	} {
		testutil.AssertEqual(t, "BaseURL for "+value, expected, loadConfig(t, "OPENAI_BASE_URL="+value).BaseURL)
	}
}

func TestLoadConfig_ProviderKeyOnlyForItsHost(t *testing.T) {
	for host, expected := range map[string]string{
		"api.deepseek.com":             "deepseek-key",
		"api.groq.com":                 "default-key",
		"api.deepseek.com.example.com": "default-key",
		"notapi.deepseek.com":          "default-key",
	} {
		cfg := loadConfig(t, "OPENAI_BASE_URL="+host, "OPENAI_API_KEY=default-key", "DEEPSEEK_API_KEY=deepseek-key")
		testutil.AssertEqual(t, "APIKey for "+host, expected, cfg.APIKey)
	}
}

func TestLoadConfig_ErrorNamesVariableWithoutValue(t *testing.T) {
	for _, entry := range []string{
		"OPENAI_BASE_URL=ftp://secret",
		"OPENAI_BASE_URL=https://ann:se%cret@host",
		"OPENAI_BASE_URL=https://ann:123/secret@host",
		"OPENAI_API_KEY=sec\nret",
		"CHECKUP_BATCH_SIZE=-1",
		"CHECKUP_CONCURRENCY=many",
		"CHECKUP_TPM=1,000",
		"CHECKUP_TIMEOUT=30",
		"CHECKUP_OUTAGE=-1s",
		"CHECKUP_OUTPUT_MODE=xml",
		"CHECKUP_EXTRA_BODY=[1]",
		`CHECKUP_EXTRA_BODY={"a":1,"a":2}`,
		"CHECKUP_HOME=~/data",
		"CHECKUP_PRICE_INPUT=NaN",
		"CHECKUP_PRICE_INPUT=1.25",
		"CHECKUP_PRICE_CACHED=0.1",
		"CHECKUP_WEBHOOK_URL=hooks/secret",
		"CHECKUP_WEBHOOK_FORMAT=fax",
		"CHECKUP_SMTP_URL=smtp://host",
		"CHECKUP_EMAIL_TO=nobody",
	} {
		t.Run(entry, func(t *testing.T) {
			name, value, _ := strings.Cut(entry, "=")
			_, err := LoadConfig([]string{"CHECKUP_HOME=/data", entry})
			if err == nil || !strings.HasPrefix(err.Error(), name) {
				t.Fatalf("expected an error that starts with %s, actual %v", name, err)
			}
			testutil.AssertNotContains(t, "error", err.Error(), value)
		})
	}
}

func TestListSettings_HidesSecrets(t *testing.T) {
	for _, databaseURL := range []string{
		"postgres://ann:hunter2@db/x",
		"postgres://db/x?password=hunter2",
		"host=db password=hunter2",
		"postgres://hunter2:1/x@db",
	} {
		cfg := loadConfig(t,
			"OPENAI_BASE_URL=https://ann:hunter2@api.groq.com/v1?key=hunter2",
			"GROQ_API_KEY=hunter2",
			"CHECKUP_DATABASE_URL="+databaseURL,
			"CHECKUP_TOKEN=hunter2",
			"CHECKUP_WEBHOOK_URL=https://hooks.example.com/hunter2",
			"CHECKUP_WEBHOOK_SECRET=hunter2",
			`CHECKUP_EXTRA_BODY={"k":"hunter2"}`,
			"CHECKUP_SMTP_URL=smtp://ann:hunter2@mail",
			"CHECKUP_EMAIL_FROM=a@example.com",
			"CHECKUP_EMAIL_TO=b@example.com",
		)
		settings := fmt.Sprint(cfg.ListSettings())
		testutil.AssertNotContains(t, "settings", settings, "hunter2")
		testutil.AssertContains(t, "settings", settings, "{GROQ_API_KEY (hidden)}", "https://api.groq.com/v1}")
	}
}

func TestGetLLMOptions_ProviderFlags(t *testing.T) {
	for _, test := range []struct {
		host               string
		isQwen             bool
		mayTruncatePrompts bool
	}{
		{host: "api.openai.com"},
		{host: "dashscope.aliyuncs.com", isQwen: true},
		{host: "openrouter.ai", mayTruncatePrompts: true},
		{host: "localhost:11434", mayTruncatePrompts: true},
	} {
		options := loadConfig(t, "OPENAI_BASE_URL="+test.host).GetLLMOptions("model")
		testutil.AssertEqual(t, "IsQwen for "+test.host, test.isQwen, options.IsQwen)
		testutil.AssertEqual(t, "MayTruncatePrompts for "+test.host,
			test.mayTruncatePrompts, options.MayTruncatePrompts)
	}
}

func TestGetDefaultHome(t *testing.T) {
	for _, test := range []struct {
		goos        string
		xdgDataHome string
		uid         int
		expected    string
	}{
		{goos: "linux", uid: 1000, expected: "/home/ann/.local/share/checkup"},
		{goos: "linux", xdgDataHome: "relative", uid: 1000, expected: "/home/ann/.local/share/checkup"},
		{goos: "linux", xdgDataHome: "/xdg", uid: 1000, expected: "/xdg/checkup"},
		{goos: "darwin", uid: 501, expected: "/home/ann/Library/Application Support/checkup"},
		{goos: "linux", xdgDataHome: "/xdg", uid: 0, expected: "/var/lib/checkup-root"},
	} {
		env := map[string]string{"HOME": "/home/ann", "XDG_DATA_HOME": test.xdgDataHome}
		actual := getDefaultHome(env, test.goos, test.uid)
		testutil.AssertEqual(t, fmt.Sprintf("default home for %+v", test), test.expected, actual)
	}
}

func TestDocumentation_ListsEveryVariable(t *testing.T) {
	const path = "../docs/configuration.md"
	documentation, err := os.ReadFile(path)
	testutil.RequireNoError(t, err)
	for _, setting := range loadConfig(t).ListSettings() {
		testutil.AssertContains(t, path, string(documentation), "`"+setting.Name+"`")
	}
	for _, hosted := range providers {
		testutil.AssertContains(t, path, string(documentation), "`"+hosted.keyVariable+"`")
	}
}

func TestLoadConfig_RemovesQuotationMarks(t *testing.T) {
	cfg, err := LoadConfig([]string{"HOME=/home/a", `OPENAI_BASE_URL="http://localhost:1/v1"`, "OPENAI_MODEL='small'"})
	testutil.RequireNoError(t, err)
	testutil.AssertEqual(t, "base URL", "http://localhost:1/v1", cfg.BaseURL)
	testutil.AssertEqual(t, "model", "small", cfg.Model)
}
