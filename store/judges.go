package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
)

// judgeColumnsSQL selects the columns of judge j under the names of the fields of domain.Judge. In masking version
// 1, redact was false by default, so that value is not a user's choice.
const judgeColumnsSQL = `j.id, j.rubric, j.rubric_kind, j.rubric_hash, j.model, j.endpoint, j.batch_size,
	j.redact OR j.masking_version = 1 redact, j.masking_version, j.settings_hash, j.guidelines, j.question`

// judgeSettingColumnsSQL lists the columns that define a judge, apart from its guidelines.
const judgeSettingColumnsSQL = `
	rubric, rubric_kind, rubric_hash, model, endpoint, batch_size, redact, masking_version, rubric_source,
	settings_hash`

// buildGuidelinesHashSQL returns judges.guidelines_hash for the SQL expression guidelines, which may be NULL.
func buildGuidelinesHashSQL(guidelines string) string {
	return `coalesce(sha256(convert_to(array_to_string(` + guidelines + `, chr(10)), 'UTF8')), '')`
}

// buildCanRunSQL returns domain.ProviderSettings.CanRun for judge j. endpoint and settingsHash are SQL expressions.
func buildCanRunSQL(endpoint, settingsHash string) string {
	return `(j.endpoint = '' OR j.endpoint = ` + endpoint + `
		AND j.settings_hash IN (` + settingsHash + `, '` + domain.UnknownSettingsHash + `'))`
}

// SaveJudge stores judge with rubricSource, unless an equal judge exists, and sets judge.ID.
func (s *Store) SaveJudge(ctx context.Context, judge *domain.Judge, rubricSource []byte) error {
	// DO NOTHING would return no row for an existing judge.
	judgeID, err := s.queryRow(ctx, pgx.RowTo[int64], `
		INSERT INTO checkup.judges (`+judgeSettingColumnsSQL+`, guidelines, guidelines_hash, question)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9::bytea, $10, $11, `+buildGuidelinesHashSQL("$11::text[]")+`, $12)
		ON CONFLICT ON CONSTRAINT judges_identity DO UPDATE SET rubric = judges.rubric
		RETURNING id`,
		judge.Rubric, judge.RubricKind, judge.RubricHash, judge.Model, judge.Endpoint, judge.BatchSize, judge.Redact,
		judge.MaskingVersion, rubricSource, judge.SettingsHash, judge.Guidelines, judge.Question)
	if err != nil {
		return wrapError("save judge", err)
	}
	judge.ID = judgeID
	return nil
}

// A RubricSource defines the rubric of a judge.
type RubricSource struct {
	// YAML is empty if an erasure has changed Question.
	YAML     []byte
	Question string
}

// GetRubricSource returns the stored rubric source of the judge with judgeID, or a CodeNotFound error.
func (s *Store) GetRubricSource(ctx context.Context, judgeID int64) (RubricSource, error) {
	source, err := s.queryRow(ctx, pgx.RowToStructByPos[RubricSource], `
		SELECT rubric_source, question FROM checkup.judges WHERE id = $1`, judgeID)
	if errors.Is(err, pgx.ErrNoRows) {
		return source, domain.Errorf(domain.CodeNotFound, "there is no judge %d", judgeID)
	}
	return source, wrapError("get rubric source", err)
}

// GetLatestJudgeIDs maps the name of each rubric that a task or a schedule uses to its most recently used judge. It
// omits questions.
func (s *Store) GetLatestJudgeIDs(ctx context.Context) (judgeIDs map[string]int64, err error) {
	err = s.pool.QueryRow(ctx, `
		SELECT coalesce(json_object_agg(rubric, id), '{}') FROM (
			SELECT DISTINCT ON (j.rubric) j.rubric, j.id
			FROM checkup.judges j JOIN (
				SELECT judge_id, max(id) latest_task_id FROM checkup.tasks GROUP BY 1
				UNION ALL
				SELECT judge_id, 0 FROM checkup.schedules
			) uses ON uses.judge_id = j.id
			WHERE j.question = ''
			ORDER BY j.rubric, uses.latest_task_id DESC, j.id DESC) latest`).Scan(&judgeIDs)
	return judgeIDs, wrapError("get latest judges", err)
}
