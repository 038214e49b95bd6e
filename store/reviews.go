package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
)

const (
	// reviewsLock serializes the changes of reviews and their application to instances.
	reviewsLock = "checkup reviews"

	// instanceContentSQL is the content hash of instance i.
	instanceContentSQL = `substring(i.reuse_key FROM 9)`

	// reviewRecordSQL selects the columns of review r for listReviewTargets.
	reviewRecordSQL = `r.id, r.outcome, r.failure_mode, r.note, r.reviewer, r.created_at, r.agent`
)

// buildLatestReviewSQL returns a subquery for the latest review of the content with the SQL expression contentHash.
func buildLatestReviewSQL(contentHash string) string {
	return `(
		SELECT * FROM checkup.reviews WHERE ` + buildOrderedEqualitySQL("content_hash", contentHash) + `
		ORDER BY content_hash DESC, id DESC LIMIT 1)`
}

// buildFirstOutcomeSQL returns a subquery for the outcome of the earliest stored review of the content with the SQL
// expression contentHash.
func buildFirstOutcomeSQL(contentHash string) string {
	return `(
		SELECT outcome FROM checkup.reviews WHERE ` + buildOrderedEqualitySQL("content_hash", contentHash) + `
		ORDER BY content_hash, id LIMIT 1)`
}

// buildIsDisputedSQL returns the condition that the latest reviews of two reviewers of contentHash differ in outcome.
func buildIsDisputedSQL(contentHash string) string {
	return `(
		SELECT count(DISTINCT outcome) > 1 FROM (
			SELECT DISTINCT ON (reviewer) outcome FROM checkup.reviews WHERE content_hash = ` + contentHash + `
			ORDER BY reviewer, id DESC) latest_by_reviewer)`
}

// buildIsLearnedSQL returns the condition that a guideline was learned from a review of contentHash earlier than the
// timestamp in the SQL expression before.
func buildIsLearnedSQL(contentHash, before string) string {
	return `EXISTS (
		SELECT FROM checkup.reviews WHERE content_hash = ` + contentHash + ` AND learned_at < ` + before +
		optimizationFence + `)`
}

func listReviewTargets(record *domain.ReviewRecord) []any {
	return []any{
		&record.ID, &record.Outcome, &record.FailureMode, &record.Note, &record.Reviewer, &record.CreatedAt,
		&record.Agent,
	}
}

// An InstanceReview is a review of one instance.
type InstanceReview struct {
	InstanceID int64
	domain.Review
}

// A DuplicateReviewPolicy selects the stored review with which SaveReviews compares a new review, which it skips if
// both are equal.
type DuplicateReviewPolicy int

const (
	// SkipIfLatest compares with the latest review of any reviewer, so that a reviewer can reassert a verdict.
	SkipIfLatest DuplicateReviewPolicy = iota
	// SkipIfLatestOfReviewer compares with the latest review of the same reviewer, so that an import is idempotent.
	SkipIfLatestOfReviewer
)

// insertReviewsSQL stores reviews for the instances $2 of task $1, and returns their content hashes. It keeps only the
// last review per content hash and reviewer. It skips a review that equals the latest stored review, which is that
// of the same reviewer if $7 is true.
var insertReviewsSQL = `
	INSERT INTO checkup.reviews (content_hash, reviewer, outcome, failure_mode, note, agent, task_id, conversation_id)
	SELECT n.content_hash, n.reviewer, n.outcome, n.failure_mode, n.note,
		coalesce(
			(SELECT nullif(agent, '') FROM checkup.tasks WHERE id = $1),
			(SELECT agent FROM checkup.conversations WHERE id = n.id)),
		$1, n.id
	FROM (
			SELECT DISTINCT ON (content_hash, reviewer) u.*, ` + instanceContentSQL + ` content_hash
			FROM unnest($2::bigint[], $3::text[], $4::text[], $5::text[], $6::text[])
					WITH ORDINALITY u (id, reviewer, outcome, failure_mode, note, ordinal),
				LATERAL (SELECT reuse_key
				FROM checkup.instances WHERE task_id = $1 AND conversation_id = u.id LIMIT 1) i
			ORDER BY content_hash, reviewer, ordinal DESC) n
		LEFT JOIN LATERAL (
			SELECT * FROM (SELECT * FROM checkup.reviews WHERE content_hash = n.content_hash` + optimizationFence + `) r
			WHERE NOT $7 OR reviewer = n.reviewer ORDER BY id DESC LIMIT 1) r ON true
	WHERE (r.reviewer, r.outcome, r.failure_mode, r.note)
		IS DISTINCT FROM (n.reviewer, n.outcome, n.failure_mode, n.note)
	ORDER BY n.ordinal
	RETURNING content_hash`

// SaveReviews adds each element of reviews to the history of its instance's content, and applies it to every task. It
// ignores a review of an instance that is not in the task with taskID, and a duplicate as defined by policy. The caller
// must then refresh the tasks that ListStaleTasks returns.
func (s *Store) SaveReviews(
	ctx context.Context, taskID int64, reviews []InstanceReview, policy DuplicateReviewPolicy,
) error {
	err := s.runReviewsTx(ctx, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, insertReviewsSQL, taskID,
			extractColumn(reviews, func(review InstanceReview) int64 { return review.InstanceID }),
			extractColumn(reviews, func(review InstanceReview) string { return review.Reviewer }),
			extractColumn(reviews, func(review InstanceReview) string { return string(review.Outcome) }),
			extractColumn(reviews, func(review InstanceReview) string { return review.FailureMode }),
			extractColumn(reviews, func(review InstanceReview) string { return review.Note }),
			policy == SkipIfLatestOfReviewer)
		contentHashes, err := pgx.CollectRows(rows, pgx.RowTo[[]byte])
		if err != nil {
			return err
		}
		return applyContentReviews(ctx, tx, contentHashes)
	})
	return wrapError("save reviews", err)
}

// UndoReview deletes the review with reviewID, leases its row to reviewer if it is in the sample of the task with
// taskID, and returns its instance id. It returns a CodeNotFound error unless reviewer made that review in the task.
// The caller must then refresh the tasks that ListStaleTasks returns.
func (s *Store) UndoReview(
	ctx context.Context, taskID int64, reviewer string, reviewID int64,
) (instanceID int64, err error) {
	type storedReview struct {
		ID, InstanceID int64
		ContentHash    []byte
	}
	// The review is selected outside the transaction, so that a retry after a lost commit acknowledgement still finds
	// it.
	review, err := s.queryRow(ctx, pgx.RowToStructByPos[storedReview], `
		SELECT id, conversation_id, content_hash FROM checkup.reviews WHERE task_id = $1 AND reviewer = $2 AND id = $3`,
		taskID, reviewer, reviewID)
	if errors.Is(err, pgx.ErrNoRows) {
		return 0, domain.Errorf(domain.CodeNotFound, "reviewer %q has no review %d in task %d",
			reviewer, reviewID, taskID)
	}
	if err != nil {
		return 0, wrapError("find review", err)
	}
	err = s.runReviewsTx(ctx, func(tx pgx.Tx) error {
		// The reviewer has seen the judge's verdict, so a later review must not replace first_outcome, from which the
		// corrected rate is computed.
		_, err := tx.Exec(ctx, `
			UPDATE checkup.review_samples SET first_outcome = `+buildFirstOutcomeSQL("$1::bytea")+`
			WHERE content_hash = $1 AND first_outcome IS NULL`,
			review.ContentHash)
		if err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `DELETE FROM checkup.reviews WHERE id = $1`, review.ID); err != nil {
			return err
		}
		if err := leaseSampleRow(ctx, tx, taskID, review.InstanceID, reviewer); err != nil {
			return err
		}
		return applyContentReviews(ctx, tx, [][]byte{review.ContentHash})
	})
	return review.InstanceID, wrapError("undo review", err)
}

// runReviewsTx calls fn in a transaction that holds reviewsLock.
func (s *Store) runReviewsTx(ctx context.Context, fn func(tx pgx.Tx) error) error {
	return s.runTx(ctx, func(tx pgx.Tx) error {
		if err := s.acquireAdvisoryLock(ctx, tx, reviewsLock); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, indexPlanSettingsSQL); err != nil {
			return err
		}
		return fn(tx)
	})
}

// GetLatestDiagnosisTask returns the latest task with a diagnosis rubric, or a CodeNotFound error.
func (s *Store) GetLatestDiagnosisTask(ctx context.Context) (domain.Task, error) {
	task, err := s.queryRow(ctx, scanTask, selectTasksSQL+`WHERE j.rubric_kind = $1 ORDER BY t.id DESC LIMIT 1`,
		domain.KindDiagnosis)
	if errors.Is(err, pgx.ErrNoRows) {
		return task, domain.Errorf(domain.CodeNotFound,
			"there is no diagnosis task: create one with `checkup run FILE`")
	}
	return task, wrapError("get latest diagnosis task", err)
}

// CountReviews counts the reviewed diagnoses of the task with taskID.
func (s *Store) CountReviews(ctx context.Context, taskID int64) (counts domain.ReviewCounts, err error) {
	err = s.runReadBatch(ctx, func(batch *pgx.Batch) { queueReviewCounts(batch, taskID, &counts) })
	return counts, wrapError("count reviews", err)
}

// queueReviewCounts adds a query to batch that stores the result of CountReviews for taskID in counts.
func queueReviewCounts(batch *pgx.Batch, taskID int64, counts *domain.ReviewCounts) {
	query := batch.Queue(`
		SELECT count(*), count(*) FILTER (WHERE outcome = judge_outcome),
			count(*) FILTER (WHERE `+buildIsDisputedSQL(instanceContentSQL)+`),
			`+buildStratumCountsSQL(isAddedFailureSQL)+`, `+buildStratumCountsSQL(isRemovedFailureSQL)+`
		FROM checkup.instances i WHERE task_id = $1 AND review_id IS NOT NULL`,
		taskID)
	query.QueryRow(func(row pgx.Row) error {
		return row.Scan(&counts.Reviewed, &counts.Confirmed, &counts.Disputed,
			&counts.AddedFailures.Flagged, &counts.AddedFailures.Unflagged, &counts.AddedFailures.StateChange,
			&counts.RemovedFailures.Flagged, &counts.RemovedFailures.Unflagged, &counts.RemovedFailures.StateChange)
	})
}

// ListReviewHistory returns all reviews of the content of the instance with taskID and instanceID, newest first.
func (s *Store) ListReviewHistory(ctx context.Context, taskID, instanceID int64) ([]domain.ReviewRecord, error) {
	scanRecord := func(row pgx.CollectableRow) (record domain.ReviewRecord, err error) {
		err = row.Scan(listReviewTargets(&record)...)
		record.CreatedAt = record.CreatedAt.UTC()
		return record, err
	}
	records, err := s.queryRows(ctx, scanRecord, `
		SELECT `+reviewRecordSQL+` FROM checkup.reviews r
		WHERE content_hash = (
			SELECT `+instanceContentSQL+` FROM checkup.instances i WHERE task_id = $1 AND conversation_id = $2)
		ORDER BY id DESC`,
		taskID, instanceID)
	return records, wrapError("list review history", err)
}

// ListReviewedConversations returns up to limit reviewed conversations of agent, one per content hash, in descending
// order of their latest review id. That id is less than cursor, unless cursor is 0. A limit of 0 means no limit.
func (s *Store) ListReviewedConversations(
	ctx context.Context, agent string, cursor int64, limit int,
) ([]domain.ReviewedConversation, error) {
	scanConversation := func(row pgx.CollectableRow) (c domain.ReviewedConversation, err error) {
		err = row.Scan(append(listReviewTargets(&c.Review), &c.InstanceID, &c.ConversationID, &c.IsPruned,
			&c.TaskID, &c.Judge.Outcome, &c.Judge.FailureMode, &c.IsDisputed, &c.IsLearned)...)
		c.Review.CreatedAt = c.Review.CreatedAt.UTC()
		return c, err
	}
	conversations, err := s.queryRows(ctx, scanConversation, `
		SELECT `+reviewRecordSQL+`, r.instance_id, c.external_id, c.is_pruned, coalesce(i.task_id, 0),
			coalesce(i.outcome, ''), coalesce(i.failure_mode, ''), `+buildIsDisputedSQL("r.content_hash")+`,
			`+buildIsLearnedSQL("r.content_hash", "'infinity'")+`
		FROM (
				SELECT r.*, own.instance_id
				FROM (
						SELECT content_hash, max(conversation_id) instance_id FROM checkup.reviews WHERE agent = $1
						GROUP BY 1) own,
					LATERAL `+buildLatestReviewSQL("own.content_hash")+` r
				WHERE $2::bigint = 0 OR r.id < $2 ORDER BY r.id DESC LIMIT $3) r
			CROSS JOIN LATERAL (
				SELECT external_id, body IS NULL is_pruned
				FROM checkup.conversations WHERE id = r.instance_id LIMIT 1) c
			LEFT JOIN LATERAL (
				SELECT i.task_id, `+judgeOutcomeSQL+` outcome, `+judgeFailureModeSQL+` failure_mode
				FROM checkup.judges j, LATERAL (
					SELECT * FROM checkup.instances
					WHERE reuse_key = int8send(j.id) || r.content_hash AND status = 'DIAGNOSED'`+optimizationFence+`) i
				WHERE i.conversation_id = r.instance_id AND i.outcome IS NOT NULL
				ORDER BY i.task_id DESC LIMIT 1) i ON true
		ORDER BY r.id DESC`,
		agent, cursor, encodeNullableValue(limit))
	return conversations, wrapError("list reviewed conversations", err)
}
