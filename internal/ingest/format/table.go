package format

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/record"
)

const expectedColumns = "a role and content, an input and output, or a transcript"

var errEmptyRow = domain.NewRejectionError(domain.RejectionNoTurns, nil,
	"the row contains no messages; expected a JSON list, or lines that start with `user:` and `assistant:`")

// ParseTable reads the rows of a CSV, TSV or xlsx stream. If isGrowing is true, it skips an unterminated last row.
func (p *Parser) ParseTable(ctx context.Context, stream *record.Stream, isGrowing bool) error {
	rowCount, err := record.ReadTable(ctx, stream, record.TableConfig{
		IsHeader:           p.IsTableHeader,
		HandleRow:          p.parseRow,
		HandleSkippedSheet: p.rejectSheet,
		IsGrowing:          isGrowing,
		IDKeys:             concatenateKeys(p.keys.session, p.keys.id),
		TextKeys:           concatenateKeys(p.keys.content, p.keys.input, p.keys.output, p.keys.transcript),
		GetRoleKeys:        p.getRoleKeys,
		IsRole:             func(cell string) bool { return p.roleByName[record.NormalizeKey(cell)] != "" },
	})
	switch {
	case err == nil && rowCount == 0:
		return record.FileError{Err: record.ErrEmpty}
	case !errors.Is(err, record.ErrNoHeader):
		return err
	}
	columns := domain.GetRejectionDetails(err).Names
	if len(p.mappedKeys) > 0 {
		return record.FileError{Err: domain.NewRejectionError(domain.RejectionUnknownFields, columns,
			"%w; expected the mapped columns (%s), and %s", err, strings.Join(p.mappedKeys, ", "), expectedColumns)}
	}
	return record.FileError{Err: domain.NewRejectionError(domain.RejectionUnknownFields, columns,
		"%w; expected JSON, or a table with %s", err, expectedColumns)}
}

// IsTableHeader reports whether the member names of candidate are the columns of a supported table.
func (m *Mapping) IsTableHeader(candidate *record.Node) bool {
	isKnown := m.detectFormat(candidate) != nil ||
		candidate.HasListedMember(m.keys.messages) ||
		m.options.Documents && candidate.HasListedMember(m.keys.document)
	return isKnown && m.checkMappedKeys(candidate) == nil
}

// getRoleKeys returns the names of the role column if each row below header is one message, and otherwise nil.
func (m *Mapping) getRoleKeys(header *record.Node) []string {
	format := m.detectFormat(header)
	if format == nil || !slices.Contains(format.families, familyMessages) {
		return nil
	}
	return m.keys.role.Keys
}

func (p *Parser) parseRow(row record.Row) error {
	p.timestamps.dateEpoch = row.DateEpoch
	p.timestamps.isWorkbook = row.Location.Sheet != ""
	p.collectFieldNames(row.Node)
	format := p.detectFormat(row.Node)
	if row.Err != nil || format == nil {
		reject := p.prepareRejection(row.Node)
		return reject(row.Location, cmp.Or(row.Err, errEmptyRow))
	}
	return format.parse(p, inputRecord{node: row.Node, location: row.Location})
}

func (p *Parser) rejectSheet(sheet string, cause error) {
	err := domain.NewRejectionError(domain.RejectionUnknownSheet, domain.GetRejectionDetails(cause).Names,
		"%w; hide the sheet if it contains no conversations, or name its columns like the others", cause)
	p.assembler.AddRejection(p.source, record.Location{Sheet: sheet, Line: 1}, err)
}
