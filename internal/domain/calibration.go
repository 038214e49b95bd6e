package domain

import (
	"time"

	"github.com/checkup/checkup/status"
)

// A Calibration is one measurement of an agent's judge against its reviews.
type Calibration struct {
	ID    int64  `json:"id"`
	Agent string `json:"agent,omitzero"`
	// Status is RUNNING, COMPLETED or FAILED. Error is the cause if Status is FAILED.
	Status status.Status `json:"status"`
	Error  string        `json:"error,omitzero"`
	// JudgedCount is the number of finished rows. TotalCount is the maximum number of rows that the calibration needs.
	JudgedCount int `json:"judgedRows"`
	TotalCount  int `json:"totalRows"`
	// Result is nil unless Status is COMPLETED.
	Result    *CalibrationResult `json:"result,omitzero"`
	CreatedAt time.Time          `json:"createdAt"`
}

// A CalibrationResult holds the measurements of a calibration. It contains no conversation text.
type CalibrationResult struct {
	Rubric string `json:"rubric"`
	Seed   uint64 `json:"seed"`
	// GuidelineVersion is the version of the agent's guidelines that every measurement includes.
	GuidelineVersion int `json:"guidelineVersion"`
	// TrainingCount is the number of reviews in the training set, from which proposals are generated. TestCount is the
	// number of reviews in the test set.
	TrainingCount int `json:"trainingReviews"`
	TestCount     int `json:"testReviews"`
	// SkippedCount is the number of reviews of disputed or pruned conversations.
	SkippedCount int `json:"skippedReviews"`
	// DisagreementCount is the number of training reviews whose outcome differs from the judge's.
	DisagreementCount int `json:"trainingDisagreements"`

	Proposals []GuidelineProposal `json:"proposals"`
	// Note is the reason why there are no proposals, or "".
	Note string `json:"note,omitzero"`
	// Test compares the judge without and with all proposals, on the test reviews. It is nil without proposals.
	Test *AgreementChange `json:"test,omitzero"`
	// Models holds the configured model, followed by the candidates, each measured on all reviews.
	Models []ModelTrial `json:"models"`
	// Usage is the total usage of all requests.
	Usage Usage `json:"usage"`
}

// A GuidelineProposal is a guideline that a calibration has generated.
type GuidelineProposal struct {
	// ID is the id of the stored Guideline.
	ID   int64  `json:"id"`
	Text string `json:"text"`
}

// A ReviewAgreement compares a judge's outcomes with the reviewers' outcomes. FAILURE is the positive class.
type ReviewAgreement struct {
	// Compared excludes the conversations whose row FAILED.
	Compared int64 `json:"compared"`
	Agreed   int64 `json:"agreed"`
	Rate     Rate  `json:"rate"`
	// Kappa, Precision and Recall are nil if they are undefined.
	Kappa     *float64 `json:"kappa,omitzero"`
	Precision *float64 `json:"precision,omitzero"`
	Recall    *float64 `json:"recall,omitzero"`
}

// An AgreementChange compares two judges on the reviewed conversations that both have diagnosed.
type AgreementChange struct {
	Before ReviewAgreement `json:"before"`
	After  ReviewAgreement `json:"after"`
	// Improved counts the conversations on which only the second judge agrees with the review. Worsened counts the
	// conversations on which only the first judge agrees.
	Improved int64 `json:"improved"`
	Worsened int64 `json:"worsened"`
	// Difference is After.Rate minus Before.Rate, with the confidence interval for paired proportions.
	Difference Rate `json:"difference"`
}

// A ModelTrial is the agreement and the cost of one model.
type ModelTrial struct {
	Model string `json:"model"`
	// Error is the reason why the model could not be used. If Error is set, the measurements are zero.
	Error       string          `json:"error,omitzero"`
	Agreement   ReviewAgreement `json:"agreement"`
	FailedCount int64           `json:"failedRows"`
	// Change compares the configured model with this trial's model. It is nil in the trial of the configured model.
	Change *AgreementChange `json:"change,omitzero"`
	Usage  Usage            `json:"usage"`
	// CostPerThousand is the cost of 1,000 conversations, or nil if the model has no prices.
	CostPerThousand *float64 `json:"costPerThousand,omitzero"`
}
