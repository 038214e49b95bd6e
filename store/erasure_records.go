package store

import (
	"context"
	"encoding/json/jsontext"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
)

// The column metadata has one value per key, but the rows, calls or spans of one conversation may have several, such as
// two user ids. This file matches an erasure's metadata filter against the metadata of those records.

// decodedRowsPerQuery is the number of conversations or staged rows whose records one query loads.
const decodedRowsPerQuery = 128

// A MetadataDecoder lists the metadata objects of encoded records, which only package ingest can decode.
type MetadataDecoder interface {
	ListConversationMetadata(conversation *domain.Conversation) ([][]byte, error)
	ListStagedMetadata(fragments []byte) ([][]byte, error)
}

// buildRecordCandidatesSQL returns a query for the ids of the rows of table whose column metadata does not match
// @where, but whose records may. records is a bytea expression that contains the records' metadata as compact JSON.
func buildRecordCandidatesSQL(table, records string) string {
	return `
		SELECT ARRAY(
			SELECT id FROM ` + table + ` c
			WHERE @agent IN ('', agent) AND ` + records + ` IS NOT NULL AND NOT ` + matchesMetadataSQL + `
				AND NOT EXISTS (
					SELECT FROM jsonb_each_text(@where::jsonb) w
					WHERE NOT ` + matchesPairSQL + ` AND NOT EXISTS (
						SELECT FROM unnest(@keys::text[], @substrings::bytea[]) s (key, json_substring)
						WHERE s.key = w.key AND position(s.json_substring IN ` + records + `) > 0)))`
}

// matchRecordsSQL selects each id in $1 for which every pair of the filter $3 occurs in one of its objects in $2.
var matchRecordsSQL = `
	SELECT id FROM unnest($1::bigint[], $2::json[]) c (id, metadata), jsonb_each_text($3::jsonb) w
	WHERE ` + matchesPairSQL + `
	GROUP BY id HAVING count(DISTINCT w.key) = (SELECT count(*) FROM jsonb_object_keys($3::jsonb))`

// A recordMatcher finds the conversations and staged rows that match selection.Where only by their records' metadata.
type recordMatcher struct {
	tx        pgx.Tx
	selection domain.ErasureSelection
	decoder   MetadataDecoder
}

func (m recordMatcher) matchConversations(ctx context.Context) ([]int64, error) {
	candidatesSQL := buildRecordCandidatesSQL("checkup.conversations", "coalesce(c.fragments, c.record_metadata)")
	return m.matchCandidates(ctx, candidatesSQL, m.loadConversationMetadata)
}

func (m recordMatcher) matchStagedRows(ctx context.Context) ([]int64, error) {
	return m.matchCandidates(ctx, buildRecordCandidatesSQL("checkup.staged_spans", "c.fragments"), m.loadStagedMetadata)
}

func (m recordMatcher) matchCandidates(
	ctx context.Context, candidatesSQL string, loadMetadata func(context.Context, []int64) (map[int64][][]byte, error),
) (matchedIDs []int64, err error) {
	if len(m.selection.Where) == 0 {
		return nil, nil
	}
	var candidateIDs []int64
	if err := m.tx.QueryRow(ctx, candidatesSQL, m.buildCandidateArgs()).Scan(&candidateIDs); err != nil {
		return nil, err
	}
	for chunk := range slices.Chunk(candidateIDs, decodedRowsPerQuery) {
		objectsByID, err := loadMetadata(ctx, chunk)
		if err != nil {
			return nil, err
		}
		var ids []int64
		var objects [][]byte
		for id, rowObjects := range objectsByID {
			ids = append(ids, slices.Repeat([]int64{id}, len(rowObjects))...)
			objects = append(objects, rowObjects...)
		}
		rows, _ := m.tx.Query(ctx, matchRecordsSQL, ids, objects, m.selection.Where)
		matchedIDs, err = pgx.AppendRows(matchedIDs, rows, pgx.RowTo[int64])
		if err != nil {
			return nil, err
		}
	}
	return matchedIDs, nil
}

func (m recordMatcher) buildCandidateArgs() pgx.NamedArgs {
	var keys []string
	var substrings [][]byte
	for key, value := range m.selection.Where {
		for _, substring := range listJSONSubstrings(value) {
			keys = append(keys, key)
			substrings = append(substrings, []byte(substring))
		}
	}
	return pgx.NamedArgs{"agent": m.selection.Agent, "where": m.selection.Where, "keys": keys, "substrings": substrings}
}

// listJSONSubstrings returns substrings of which compact JSON contains at least one if the text of an object member or
// of a list element equals value, as buildEqualsValueSQL defines.
func listJSONSubstrings(value string) []string {
	quoted := quoteJSONString(strings.Trim(value, " "))
	content := quoted[1 : len(quoted)-1]
	substrings := []string{quoted, `"` + content + ` `, ` ` + content + `"`, ` ` + content + ` `, content + ".0"}
	if jsontext.Value(value).IsValid() {
		for _, delimiters := range []string{":,", ":}", "[,", "[]", ",,", ",]"} {
			substrings = append(substrings, delimiters[:1]+value+delimiters[1:])
		}
	}
	return substrings
}

func (m recordMatcher) loadConversationMetadata(ctx context.Context, ids []int64) (map[int64][][]byte, error) {
	conversations, err := (&ImportTx{tx: m.tx}).GetConversations(ctx, ids)
	if err != nil {
		return nil, err
	}
	objectsByID := map[int64][][]byte{}
	for id, conversation := range conversations {
		objectsByID[id], err = m.decoder.ListConversationMetadata(conversation)
		if err != nil {
			return nil, err
		}
	}
	return objectsByID, nil
}

func (m recordMatcher) loadStagedMetadata(ctx context.Context, ids []int64) (map[int64][][]byte, error) {
	rows, _ := m.tx.Query(ctx, `SELECT id, fragments FROM checkup.staged_spans WHERE id = ANY($1)`, ids)
	objectsByID := map[int64][][]byte{}
	var id int64
	var fragments []byte
	_, err := pgx.ForEachRow(rows, []any{&id, &fragments}, func() (err error) {
		objectsByID[id], err = m.decoder.ListStagedMetadata(fragments)
		return err
	})
	return objectsByID, err
}
