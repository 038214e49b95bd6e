package store

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/checkup/checkup/internal/domain"
)

// A ResultQuery selects the results of a task that match all of its non-zero fields.
type ResultQuery struct {
	TaskID      int64
	Status      domain.RowStatus
	Outcome     domain.Outcome
	FailureMode string
	Severity    domain.Severity
	// Tool is compared case-insensitively.
	Tool string
	// Item selects the failures of one bucket, and ItemID the conversations with a finding of one item.
	Item   *ItemKey
	ItemID string
	// GroupID selects the matches in one group of a question task.
	GroupID string
	// Signals selects the results that have any of these signals.
	Signals domain.Signals
	Review  domain.ReviewState
	// ExternalID is matched with and without its surrounding spaces.
	ExternalID string
	// IDContains is a case-insensitive substring of the external id.
	IDContains string
	// Metadata holds conditions on the conversation's metadata, and Fields conditions on the diagnosis.
	Metadata []ValueCondition
	Fields   []ValueCondition

	// lastInstanceID, if not 0, excludes the instances with a greater id.
	lastInstanceID int64
}

// reviewConditionsSQL holds the condition on instance i for each review state.
var reviewConditionsSQL = map[domain.ReviewState]string{
	domain.ReviewStateUnreviewed: `i.review_id IS NULL`,
	domain.ReviewStateReviewed:   `i.review_id IS NOT NULL`,
	domain.ReviewStateConfirmed:  `i.review_id IS NOT NULL AND i.outcome = i.judge_outcome`,
	domain.ReviewStateCorrected:  `i.review_id IS NOT NULL AND i.outcome <> i.judge_outcome`,
	domain.ReviewStateDisputed:   `i.review_id IS NOT NULL AND ` + buildIsDisputedSQL(instanceContentSQL),
	domain.ReviewStateDisagreement: `i.review_id IS NOT NULL AND (i.outcome <> i.judge_outcome OR ` +
		buildIsDisputedSQL(instanceContentSQL) + `)`,
}

// matchesOnlyReviewed reports whether every match is in the index instances_reviewed.
func (q *ResultQuery) matchesOnlyReviewed() bool {
	return q.Review != "" && q.Review != domain.ReviewStateUnreviewed
}

// matchesOnlyFailures reports whether every match has the outcome FAILURE.
func (q *ResultQuery) matchesOnlyFailures() bool {
	hasFailureMode := q.FailureMode != "" && q.FailureMode != "none"
	hasFailureSeverity := q.Severity != "" && q.Severity != domain.SeverityOK
	return q.Outcome == domain.OutcomeFailure || q.Item != nil || hasFailureMode || hasFailureSeverity
}

// matchesOnlyUndiagnosed reports whether every match is FAILED or PENDING.
func (q *ResultQuery) matchesOnlyUndiagnosed() bool {
	return q.Status == domain.RowFailed || q.Status == domain.RowPending
}

// isContradictory reports whether the query's fields are mutually exclusive, so that no result can match.
func (q *ResultQuery) isContradictory() bool {
	if q.matchesOnlyUndiagnosed() {
		return q.Outcome != "" || q.FailureMode != "" || q.Severity != "" || q.Tool != "" || q.Item != nil
	}
	return q.matchesOnlyFailures() && q.Outcome == domain.OutcomeSuccess
}

// hasPartialIndex reports whether instances_open or instances_failures covers all conditions of the query.
func (q *ResultQuery) hasPartialIndex() bool {
	return (q.matchesOnlyUndiagnosed() || q.matchesOnlyFailures()) && q.Signals == 0 && len(q.Metadata) == 0 &&
		len(q.Fields) == 0 && q.Review == "" && q.ItemID == "" && q.ExternalID == "" && q.IDContains == "" &&
		q.GroupID == ""
}

// isMergeable reports whether the query scans the task's instances, because no index finds its matches directly.
func (q *ResultQuery) isMergeable() bool {
	return q.ItemID == "" && q.ExternalID == "" && !q.matchesOnlyReviewed() && !q.matchesOnlyUndiagnosed()
}

// matchesGroup reports whether the failures of group match FailureMode, Tool, Severity and Item.
func (q *ResultQuery) matchesGroup(group FailureGroup) bool {
	return (q.FailureMode == "" || q.FailureMode == group.FailureMode) &&
		(q.Tool == "" || strings.EqualFold(q.Tool, group.Tool)) &&
		(q.Severity == "" || q.Severity == group.Severity) &&
		(q.Item == nil || *q.Item == group.ItemKey)
}

// A resultSQLBuilder translates a ResultQuery into SQL conditions on instance i. $1 is the task id and $2 is the
// cursor.
type resultSQLBuilder struct {
	// condition covers all fields of the query except TaskID.
	condition string
	// instanceCondition is the part of condition that reads neither findings nor conversation c, and
	// conversationCondition is the part that reads c, or "".
	instanceCondition     string
	conversationCondition string
	// externalIDsSQL is an SQL array of external ids, and itemIDArg is the placeholder of the item id. Each is "" if
	// the query has no such condition.
	externalIDsSQL string
	itemIDArg      string
	args           []any
}

func newResultSQLBuilder(query ResultQuery, cursor int64) *resultSQLBuilder {
	b := &resultSQLBuilder{condition: "true", args: []any{query.TaskID, cursor}}
	b.addInstanceConditions(query)
	b.instanceCondition = b.condition
	b.conversationCondition = b.buildConversationCondition(query)
	b.condition = b.buildLookupCondition()
	if query.ItemID != "" {
		b.itemIDArg = b.addArg(query.ItemID)
		b.condition += ` AND (
			SELECT true FROM checkup.findings
			WHERE item_id = ` + b.itemIDArg + ` AND task_id = i.task_id AND conversation_id = i.conversation_id
			LIMIT 1)`
	}
	return b
}

// buildLookupCondition returns instanceCondition with conversationCondition, for which it looks up the conversation.
func (b *resultSQLBuilder) buildLookupCondition() string {
	if b.conversationCondition == "" {
		return b.instanceCondition
	}
	return b.instanceCondition + ` AND (
		SELECT ` + b.conversationCondition + ` FROM checkup.conversations c WHERE c.id = i.conversation_id)`
}

// buildMergeClauses returns the FROM and WHERE clauses for the matching instances i within span after the cursor, and
// their conversations c. The query must be mergeable.
func (b *resultSQLBuilder) buildMergeClauses(span instanceSpan) string {
	return span.buildConversationJoinSQL() + ` AND i.conversation_id > $2 AND c.id > $2 AND ` + b.instanceCondition +
		` AND ` + cmp.Or(b.conversationCondition, "true")
}

// addInstanceConditions adds the conditions of query that belong to instanceCondition.
func (b *resultSQLBuilder) addInstanceConditions(query ResultQuery) {
	b.addOptionalEquality("i.status", string(query.Status))
	b.addOptionalEquality("i.outcome", string(query.Outcome))
	b.addOptionalEquality("i.failure_mode", query.FailureMode)
	b.addOptionalEquality("i.severity", string(query.Severity))
	if query.Tool != "" {
		b.condition += ` AND i.tool ~ ` + b.addArg(`^`+buildCaseInsensitivePattern(query.Tool)+`$`)
	}
	// A cached plan can use a partial index only if the index's predicate is a literal of the query.
	if query.matchesOnlyFailures() {
		b.condition += ` AND i.outcome = 'FAILURE'`
	}
	if query.matchesOnlyUndiagnosed() {
		b.condition += ` AND i.status <> 'DIAGNOSED'`
	}
	if query.Item != nil {
		b.addEquality("i.failure_mode", query.Item.FailureMode)
		b.addEquality("i.tool", query.Item.Tool)
	}
	b.addOptionalEquality(instanceGroupSQL, query.GroupID)
	if query.Review != "" {
		b.condition += ` AND ` + reviewConditionsSQL[query.Review]
	}
	if query.lastInstanceID != 0 {
		b.condition += ` AND i.conversation_id <= ` + b.addArg(query.lastInstanceID)
	}
	if query.Signals != 0 {
		b.condition += ` AND i.signals & ` + b.addArg(int32(query.Signals)) + ` <> 0`
	}
	if query.ExternalID != "" {
		b.externalIDsSQL = `ARRAY(SELECT id FROM checkup.conversations WHERE external_id IN (` +
			b.addArg(query.ExternalID) + `, ` + b.addArg(strings.TrimSpace(query.ExternalID)) + `))`
		b.condition += ` AND i.conversation_id = ANY(` + b.externalIDsSQL + `)`
	}
	for _, condition := range query.Fields {
		b.condition += ` AND ` + b.buildFieldSQL(condition)
	}
}

// buildConversationCondition returns the conditions of query on conversation c, or "" if it has none.
func (b *resultSQLBuilder) buildConversationCondition(query ResultQuery) string {
	var conditions []string
	switch {
	case query.IDContains == "":
	case isPlainASCII(query.IDContains):
		// strpos is faster than a regular expression.
		substringArg := b.addArg(convertASCIIToLower(query.IDContains))
		conditions = append(conditions, `strpos(lower(c.external_id), `+substringArg+`) > 0`)
	default:
		conditions = append(conditions, `c.external_id ~ `+b.addArg(buildCaseInsensitivePattern(query.IDContains)))
	}
	for _, condition := range query.Metadata {
		conditions = append(conditions, b.buildMetadataSQL(condition))
	}
	return strings.Join(conditions, ` AND `)
}

// addArg appends value to the arguments and returns its placeholder.
func (b *resultSQLBuilder) addArg(value any) string {
	b.args = append(b.args, value)
	return "$" + strconv.Itoa(len(b.args))
}

func (b *resultSQLBuilder) addEquality(expression, value string) {
	b.condition += ` AND ` + expression + ` = ` + b.addArg(value)
}

func (b *resultSQLBuilder) addOptionalEquality(expression, value string) {
	if value != "" {
		b.addEquality(expression, value)
	}
}

// buildInstanceClauses returns a query, without its SELECT list, for the first limit matching instances i after the
// cursor. A limit of 0 means no limit.
func (b *resultSQLBuilder) buildInstanceClauses(limit int64) string {
	return b.buildOrderedClauses(`>`, `ASC`, limit)
}

// buildOrderedClauses is buildInstanceClauses for up to limit instances whose id compares to the cursor with
// cursorOperator, sorted in direction. A limit of 0 selects all of them.
func (b *resultSQLBuilder) buildOrderedClauses(cursorOperator, direction string, limit int64) string {
	fromClause := `checkup.instances i`
	condition := b.condition
	order := `i.conversation_id`
	switch {
	case b.externalIDsSQL != "":
		fromClause = buildInstanceLookupSQL(b.externalIDsSQL)
	case b.itemIDArg != "":
		fromClause = `(
			SELECT DISTINCT conversation_id FROM checkup.findings
			WHERE item_id = ` + b.itemIDArg + ` AND task_id = $1 AND conversation_id ` + cursorOperator + ` $2
			ORDER BY 1 ` + direction + `) f,
			LATERAL (
				SELECT * FROM checkup.instances WHERE task_id = $1 AND conversation_id = f.conversation_id LIMIT 1) i`
		condition = b.buildLookupCondition()
		order = `f.conversation_id`
	}
	return `FROM ` + fromClause + `
		WHERE i.task_id = $1 AND i.conversation_id ` + cursorOperator + ` $2 AND ` + condition + `
		ORDER BY ` + order + ` ` + direction + ` LIMIT ` + b.addArg(encodeNullableValue(limit))
}
