// Package config reads and validates checkup's environment variables.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// Values of CHECKUP_OUTPUT_MODE.
const (
	ModeAuto       = "auto"
	ModeJSONSchema = "json_schema"
	ModeJSONObject = "json_object"
	ModePrompt     = "prompt"
	ModeTool       = "tool"
	ModePrefill    = "prefill"
	ModeGrammar    = "grammar"
)

// Config contains every setting that checkup reads from the environment.
type Config struct {
	// BaseURL has no trailing slash. It may contain credentials and a query, so display GetEndpoint instead.
	BaseURL string
	Model   string
	APIKey  string
	// BatchAPIModel, unless it is "", is the name of Model in the provider's Batch API.
	BatchAPIModel string
	// KeyVariable is the name of the variable from which APIKey was read.
	KeyVariable string

	// Agent is the model to which `item replay` sends conversations.
	Agent Agent

	// DatabaseURL is empty to use the private Postgres server under Home.
	DatabaseURL string
	Home        string
	PostgresBin string

	BatchSize   int
	Concurrency int
	// ContextTokens is the model's context window in tokens. It applies until a smaller context window is detected.
	ContextTokens int
	// IsContextConfigured is true if ContextTokens is not the default value but was set in the environment.
	IsContextConfigured bool
	// RPM and TPM limit the requests and tokens per minute of all workers together. 0 means no limit.
	RPM        int
	TPM        int
	OutputMode string
	// ExtraBody is a JSON object whose members are merged into every request body, or "".
	ExtraBody string
	// ExtraHeaders are set in every request to the provider. Their values are secret.
	ExtraHeaders map[string]string

	Timeout       time.Duration
	RepairTimeout time.Duration
	// IdleTimeout is the maximum time between two chunks of a reply, after its first token.
	IdleTimeout time.Duration
	// OutageTimeout is the maximum duration of a provider outage before the task stops.
	OutageTimeout time.Duration

	// PriceInput, PriceCached, PriceCacheWrite and PriceOutput are prices per million tokens.
	PriceInput      float64
	PriceCached     float64
	PriceCacheWrite float64
	PriceOutput     float64

	// Token authenticates clients of the API and the web pages.
	Token string
	// MCPMaxTokens is the default and the maximum token budget of a question from an MCP client.
	MCPMaxTokens int
	// PublicURL is the base URL of the links in alerts.
	PublicURL string
	Alerts    Alerts
}

// Alerts configures the destinations of alerts about finished tasks.
type Alerts struct {
	WebhookURL    string
	WebhookSecret string
	WebhookFormat string
	SMTPURL       string
	EmailFrom     string
	EmailTo       []string
}

// NewDefaultConfig returns the default settings. Home is empty, because its default depends on the environment.
func NewDefaultConfig() Config {
	return Config{
		BatchSize:     8,
		Concurrency:   64,
		ContextTokens: 128_000,
		OutputMode:    ModeAuto,
		Timeout:       5 * time.Minute,
		RepairTimeout: 2 * time.Minute,
		IdleTimeout:   time.Minute,
		OutageTimeout: 3 * time.Minute,
		MCPMaxTokens:  2_000_000,
	}
}

// LoadConfig parses environ, which has the format of os.Environ. An empty variable is treated as unset. The error names
// every invalid variable but not its value, which may be a secret.
func LoadConfig(environ []string) (Config, error) {
	env := parseEnviron(environ)
	cfg := NewDefaultConfig()
	cfg.Home = getDefaultHome(env, runtime.GOOS, os.Geteuid())
	var errs []error
	for _, declared := range cfg.listVariables() {
		errs = append(errs, declared.loadValue(env))
	}
	cfg.IsContextConfigured = env["CHECKUP_CONTEXT_TOKENS"] != ""
	cfg.Model = cmp.Or(cfg.getExtraBodyModel(), cfg.Model)
	cfg.KeyVariable = selectKeyVariable(cfg.BaseURL, env)
	errs = append(errs, cfg.newAPIKeyVariable().loadValue(env))
	if cfg.Home == "" && cfg.DatabaseURL == "" {
		errs = append(errs,
			errors.New("CHECKUP_HOME and HOME are not set: set CHECKUP_HOME to a directory for checkup's data"))
	}
	errs = append(errs,
		validateVariableGroup(env, []string{"CHECKUP_PRICE_INPUT", "CHECKUP_PRICE_OUTPUT"},
			"CHECKUP_PRICE_CACHED", "CHECKUP_PRICE_CACHE_WRITE"),
		validateVariableGroup(env, []string{"CHECKUP_SMTP_URL", "CHECKUP_EMAIL_FROM", "CHECKUP_EMAIL_TO"}))
	return cfg, errors.Join(errs...)
}

func parseEnviron(environ []string) map[string]string {
	env := make(map[string]string, len(environ))
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = strings.TrimSpace(value)
		// Docker's --env-file keeps the quotation marks around a value.
		if strings.HasPrefix(name, "OPENAI_") {
			env[name] = strings.Trim(env[name], `"'`)
		}
	}
	return env
}

// validateVariableGroup returns an error if any variable in required or optional is set in env while a variable in
// required is unset.
func validateVariableGroup(env map[string]string, required []string, optional ...string) error {
	isSet := func(name string) bool { return env[name] != "" }
	missing := slices.DeleteFunc(slices.Clone(required), isSet)
	group := slices.Concat(required, optional)
	firstSetIndex := slices.IndexFunc(group, isSet)
	if firstSetIndex < 0 || len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("%s is set, so %s must also be set", group[firstSetIndex], strings.Join(missing, " and "))
}

// getDefaultHome returns the default of CHECKUP_HOME for the user with uid on the operating system goos, or "" if env
// has no home directory.
func getDefaultHome(env map[string]string, goos string, uid int) string {
	switch {
	case uid == 0:
		// If checkup runs as root, Postgres runs as another user, which cannot access /root.
		return "/var/lib/checkup-root"
	case filepath.IsAbs(env["XDG_DATA_HOME"]):
		return filepath.Join(env["XDG_DATA_HOME"], "checkup")
	case env["HOME"] == "":
		return ""
	case goos == "darwin":
		return filepath.Join(env["HOME"], "Library", "Application Support", "checkup")
	}
	return filepath.Join(env["HOME"], ".local", "share", "checkup")
}

// RequireProvider returns an error that names the missing variables if BaseURL or Model is empty.
func (c Config) RequireProvider() error {
	var missing []string
	if c.BaseURL == "" {
		missing = append(missing, "OPENAI_BASE_URL (such as https://api.openai.com/v1)")
	}
	if c.Model == "" {
		missing = append(missing, "OPENAI_MODEL (the provider's name for the model)")
	}
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("no model is configured: set %s", strings.Join(missing, " and "))
}

// A Setting is a variable and its effective value, with secrets hidden.
type Setting struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// ListSettings returns every variable in display order. An unset variable without a default has the value "".
func (c Config) ListSettings() []Setting {
	var settings []Setting
	for _, declared := range c.listVariables() {
		settings = append(settings, declared.getSetting())
		if declared.name == "OPENAI_MODEL" {
			settings = append(settings, c.newAPIKeyVariable().getSetting())
		}
	}
	return settings
}
