package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
)

const (
	// scannedRowsBeforeIndex is the number of instances that a page scans before it uses a partial index.
	scannedRowsBeforeIndex = 2_000
	// maxCountedRows is the number of instances that CountFirstMatches reads.
	maxCountedRows = 20_000
)

// ListResultPageIDs returns up to limit instances after cursor that match query, in order. limit must be positive.
// nextCursor is 0 on the last page, and every other page is full.
func (s *Store) ListResultPageIDs(
	ctx context.Context, query ResultQuery, cursor int64, limit int,
) (instanceIDs []int64, nextCursor int64, err error) {
	// The additional row indicates whether another page exists.
	instanceIDs, err = s.findMatches(ctx, query, cursor, limit+1)
	if err != nil {
		return nil, 0, wrapError("find results", err)
	}
	if len(instanceIDs) > limit {
		return instanceIDs[:limit], instanceIDs[limit-1], nil
	}
	return instanceIDs, 0, nil
}

// ListPrecedingResultIDs returns up to limit instances before instanceID that match query, in descending order.
func (s *Store) ListPrecedingResultIDs(
	ctx context.Context, query ResultQuery, instanceID int64, limit int,
) ([]int64, error) {
	builder := newResultSQLBuilder(query, instanceID)
	sql := `SELECT i.conversation_id ` + builder.buildOrderedClauses(`<`, `DESC`, int64(limit))
	instanceIDs, err := s.queryIndexedRows(ctx, pgx.RowTo[int64], sql, builder.args...)
	return instanceIDs, wrapError("find preceding results", err)
}

// ListFollowingResultIDs returns up to limit instances after instanceID that match query, in order.
func (s *Store) ListFollowingResultIDs(
	ctx context.Context, query ResultQuery, instanceID int64, limit int,
) ([]int64, error) {
	instanceIDs, err := s.findMatches(ctx, query, instanceID, limit)
	return instanceIDs, wrapError("find following results", err)
}

// CountMatchingResults returns the number of instances that match query.
func (s *Store) CountMatchingResults(ctx context.Context, query ResultQuery) (int64, error) {
	builder := newResultSQLBuilder(query, 0)
	span, isMerged, err := s.planConversationJoin(ctx, query, builder.conversationCondition != "")
	if err != nil {
		return 0, err
	}
	settingsSQL := indexPlanSettingsSQL
	var matchesSQL string
	switch {
	case isMerged:
		settingsSQL = mergePlanSettingsSQL
		matchesSQL = span.buildParallelUnionSQL(func(part instanceSpan) string {
			return `SELECT 1` + builder.buildMergeClauses(part)
		})
	case query.hasPartialIndex():
		matchesSQL = `(
			SELECT FROM checkup.instances i WHERE task_id = $1 AND conversation_id > $2 AND ` + builder.condition + `)`
	default:
		// The ORDER BY clause prevents a scan of the index instances_reuse, which covers all tasks.
		matchesSQL = `(SELECT ` + builder.buildInstanceClauses(0) + `)`
	}
	sql := `SELECT count(*) FROM ` + matchesSQL + ` matches`
	counts, err := s.queryPlannedRows(ctx, settingsSQL, pgx.RowTo[int64], sql, builder.args...)
	if err != nil {
		return 0, wrapError("count matching results", err)
	}
	return counts[0], nil
}

// CountFirstMatches is like CountMatchingResults for query, but stops after maxCountedRows instances, or after that
// many matches if query is not mergeable. It counts all matches if a partial index covers query. If isExact is false,
// matchCount is a lower bound.
func (s *Store) CountFirstMatches(ctx context.Context, query ResultQuery) (matchCount int64, isExact bool, err error) {
	switch {
	case query.hasPartialIndex():
	case !query.isMergeable():
		builder := newResultSQLBuilder(query, 0)
		sql := `SELECT count(*) FROM (SELECT ` + builder.buildInstanceClauses(maxCountedRows+1) + `) matches`
		counts, err := s.queryIndexedRows(ctx, pgx.RowTo[int64], sql, builder.args...)
		if err != nil {
			return 0, false, wrapError("count matching results", err)
		}
		return min(counts[0], maxCountedRows), counts[0] <= maxCountedRows, nil
	default:
		boundaryIDs, err := s.queryIndexedRows(ctx, pgx.RowTo[int64], `
			SELECT conversation_id FROM checkup.instances WHERE task_id = $1 ORDER BY 1 OFFSET $2 LIMIT 2`,
			query.TaskID, maxCountedRows-1)
		if err != nil {
			return 0, false, wrapError("find the last counted instance", err)
		}
		if len(boundaryIDs) == 2 {
			query.lastInstanceID = boundaryIDs[0]
		}
	}
	matchCount, err = s.CountMatchingResults(ctx, query)
	return matchCount, query.lastInstanceID == 0, err
}

// findMatches returns up to limit instance ids after cursor that match query.
func (s *Store) findMatches(ctx context.Context, query ResultQuery, cursor int64, limit int) ([]int64, error) {
	if !query.hasPartialIndex() {
		return s.scanMatches(ctx, query, cursor, limit)
	}

	// A scan of the next rows is fastest for frequent matches, and a partial index for rare matches.
	instanceIDs, lastScannedID, err := s.scanNextInstances(ctx, query, cursor, limit)
	if err != nil || lastScannedID == 0 || len(instanceIDs) == limit {
		return instanceIDs, err
	}
	var remainingIDs []int64
	remainingLimit := limit - len(instanceIDs)
	switch {
	case query.isContradictory():
		return instanceIDs, nil
	case query.matchesOnlyUndiagnosed():
		remainingIDs, err = s.findUndiagnosedInstances(ctx, query, lastScannedID, remainingLimit)
	default:
		remainingIDs, err = s.findFailures(ctx, query, lastScannedID, remainingLimit)
	}
	return append(instanceIDs, remainingIDs...), err
}

// planConversationJoin returns the span of the task of query, and whether its instances should be merged with their
// conversations. isMerged is false unless readsConversations is true.
func (s *Store) planConversationJoin(
	ctx context.Context, query ResultQuery, readsConversations bool,
) (span instanceSpan, isMerged bool, err error) {
	if !readsConversations || !query.isMergeable() {
		return span, false, nil
	}
	span, err = s.getInstanceSpan(ctx, query.TaskID)
	isMerged = span.isDense()
	if query.lastInstanceID != 0 {
		span.LastID = query.lastInstanceID
	}
	return span, isMerged, err
}

// scanMatches returns up to limit instance ids after cursor that match query, which has no partial index.
func (s *Store) scanMatches(ctx context.Context, query ResultQuery, cursor int64, limit int) ([]int64, error) {
	builder := newResultSQLBuilder(query, cursor)
	span, isMerged, err := s.planConversationJoin(ctx, query, builder.conversationCondition != "")
	switch {
	case err != nil:
		return nil, err
	case isMerged:
		sql := `SELECT i.conversation_id` + builder.buildMergeClauses(span) + `
			ORDER BY 1 LIMIT ` + builder.addArg(limit)
		return s.queryPlannedRows(ctx, mergePlanSettingsSQL, pgx.RowTo[int64], sql, builder.args...)
	}
	sql := `SELECT i.conversation_id ` + builder.buildInstanceClauses(int64(limit))
	return s.queryIndexedRows(ctx, pgx.RowTo[int64], sql, builder.args...)
}

// scanNextInstances returns up to limit matches of query among the scannedRowsBeforeIndex instances after cursor.
// lastScannedID is the last of those instances, or 0 if the scan ended earlier.
func (s *Store) scanNextInstances(
	ctx context.Context, query ResultQuery, cursor int64, limit int,
) (instanceIDs []int64, lastScannedID int64, err error) {
	builder := newResultSQLBuilder(query, cursor)
	maxScannedRowsArg := builder.addArg(scannedRowsBeforeIndex)
	limitArg := builder.addArg(limit)
	type scannedRow struct {
		ConversationID int64
		IsMatch        bool
		IsLast         bool
	}
	rows, err := s.queryIndexedRows(ctx, pgx.RowToStructByPos[scannedRow], `
		SELECT * FROM (
			SELECT conversation_id, (`+builder.condition+`) IS TRUE is_match,
				row_number() OVER (ORDER BY conversation_id ROWS UNBOUNDED PRECEDING) = `+maxScannedRowsArg+` is_last
			FROM checkup.instances i WHERE task_id = $1 AND conversation_id > $2
			ORDER BY conversation_id LIMIT `+maxScannedRowsArg+`) scanned
		WHERE is_match OR is_last LIMIT `+limitArg,
		builder.args...)
	for _, row := range rows {
		if row.IsMatch {
			instanceIDs = append(instanceIDs, row.ConversationID)
		}
		if row.IsLast {
			lastScannedID = row.ConversationID
		}
	}
	return instanceIDs, lastScannedID, err
}

// findUndiagnosedInstances returns the first limit instances after cursor with query.Status, using the index
// instances_open.
func (s *Store) findUndiagnosedInstances(
	ctx context.Context, query ResultQuery, cursor int64, limit int,
) ([]int64, error) {
	return s.queryIndexedRows(ctx, pgx.RowTo[int64], `
		SELECT conversation_id FROM checkup.instances
		WHERE task_id = $1 AND status <> 'DIAGNOSED' AND `+buildOrderedEqualitySQL("status", "$3")+`
			AND conversation_id > $2
		ORDER BY status, conversation_id LIMIT $4`,
		query.TaskID, cursor, query.Status, limit)
}

// findFailures returns the instance ids of the first limit failures after cursor that match query, by merging the index
// ranges of their groups.
func (s *Store) findFailures(ctx context.Context, query ResultQuery, cursor int64, limit int) ([]int64, error) {
	groups, err := s.ListFailureGroups(ctx, query.TaskID)
	if err != nil {
		return nil, err
	}
	groups = slices.DeleteFunc(groups, func(group FailureGroup) bool { return !query.matchesGroup(group) })
	// Only the limit groups with the lowest first matching id can contain the first limit matches.
	return s.queryIndexedRows(ctx, pgx.RowTo[int64], `
		SELECT i.conversation_id
		FROM (
				SELECT g.* FROM unnest($3::text[], $4::text[], $5::text[]) g (failure_mode, tool, severity),
					LATERAL (SELECT conversation_id `+groupFailuresSQL+` LIMIT 1) i
				ORDER BY i.conversation_id LIMIT $6) g,
			LATERAL (SELECT conversation_id `+groupFailuresSQL+` LIMIT $6) i
		ORDER BY 1 LIMIT $6`,
		query.TaskID, cursor,
		extractColumn(groups, func(group FailureGroup) string { return group.FailureMode }),
		extractColumn(groups, func(group FailureGroup) string { return group.Tool }),
		extractColumn(groups, func(group FailureGroup) string { return string(group.Severity) }),
		limit)
}
