package judge

import (
	"context"
	"encoding/json/jsontext"
	"sync"

	"github.com/checkup/checkup/internal/domain"
)

// A ProviderError means that no request of a Session can succeed.
type ProviderError struct {
	Code domain.ErrorCode
	// Reason is the provider's masked message, or "".
	Reason string
}

func (e *ProviderError) Error() string {
	help := e.Code.GetHelpWithoutTask()
	return domain.AppendReason(help.Message, e.Reason) + " " + help.Action
}

// A Session runs requests to one model outside a task, and stores nothing. It is safe for concurrent use.
type Session struct {
	template Runner

	mu         sync.Mutex
	usage      domain.Usage
	stopReason string
}

// NewSession returns a Session whose runners have the Provider, the RequestSlots and the timeouts of template.
func NewSession(template Runner) *Session { return &Session{template: template} }

// NewRunner returns a runner that stops when ctx is canceled, and passes each result of rowJudge to saveResult, one at
// a time. rowJudge and saveResult are nil for Runner.RunRequest. The runner returns a *ProviderError for a fatal error.
func (s *Session) NewRunner(ctx context.Context, rowJudge *Judge, saveResult func(Result)) *Runner {
	runner := s.template
	runner.Judge = rowJudge
	runner.Sink = sessionSink{Session: s, saveResult: saveResult}
	runner.Parts = nopPartStore{}
	runner.Stop = ctx.Done()
	runner.RecordStopReason = s.recordStopReason
	return &runner
}

// GetProvider returns the provider of s.
func (s *Session) GetProvider() *Provider { return s.template.Provider }

// GetUsage returns the total usage of the finished requests.
func (s *Session) GetUsage() domain.Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.usage
}

func (s *Session) recordStopReason(_ domain.ErrorCode, reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopReason = reason
}

type sessionSink struct {
	*Session
	saveResult func(Result)
}

func (s sessionSink) SaveResults(_ context.Context, results []Result, usage domain.RequestUsage) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.usage.AddUsage(usage.Usage)
	for _, result := range results {
		s.saveResult(result)
	}
	return nil
}

func (s sessionSink) StopOnFatalError(_ context.Context, code domain.ErrorCode) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &ProviderError{Code: code, Reason: s.stopReason}
}

// A nopPartStore is the PartStore of a Session, which is never resumed.
type nopPartStore struct{}

func (nopPartStore) FindPartRow(context.Context, int64, []byte) (jsontext.Value, error) {
	return nil, nil
}

func (nopPartStore) SavePartRow(context.Context, int64, []byte, jsontext.Value) error { return nil }
