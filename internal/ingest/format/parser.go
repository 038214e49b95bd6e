package format

import (
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/assemble"
	"github.com/checkup/checkup/internal/ingest/record"
)

// maxDescribedRecords is the number of records in an input that collectFieldNames reads.
const maxDescribedRecords = 5

// A Parser converts the records of one input to fragments and adds them to an assembler.
//
// Its methods reject an invalid record and continue. They return a record.FileError if the rest of the input is
// unreadable, and any error of the stream, the context or the assembler.
type Parser struct {
	*Mapping
	assembler  *assemble.Assembler
	source     *assemble.Source
	timestamps timestampParser

	lastRowKey string // the group key of the latest row
	log        sessionLog

	columnTableCount int
	columnTableKey   string // identifies the column table that is being parsed, or is "" outside a column table

	systemPrompts record.TextCache

	describedRecordCount int
}

// An inputRecord is a record with its context in the file.
type inputRecord struct {
	node      *record.Node
	location  record.Location
	inherited record.Inherited
}

// NewParser returns a Parser that applies mapping to source, which must come from assembler.AddSource.
func NewParser(mapping *Mapping, assembler *assemble.Assembler, source *assemble.Source) *Parser {
	return &Parser{
		Mapping:   mapping,
		assembler: assembler,
		source:    source,
		timestamps: timestampParser{
			zone:           mapping.zone,
			dateOrder:      mapping.options.Dates,
			source:         source,
			isZoneExplicit: mapping.options.Zone != "",
		},
	}
}

// ParseText reads stream as one transcript, or as one document if InputOptions.Documents is set. id may be empty.
func (p *Parser) ParseText(stream *record.Stream, id string) error {
	text, err := stream.ReadText()
	if err != nil {
		return err
	}
	reader := messageReader{Mapping: p.Mapping}
	if p.options.Documents {
		reader.appendText(domain.RoleUser, text)
	} else {
		reader.readTranscript(text)
	}
	fragment := p.newFragment(record.Location{})
	fragment.ID = record.SanitizeText(id)
	fragment.Input = reader.messages
	markFragmentInvalid(fragment, reader.err)
	return p.assembler.AddFragment(fragment)
}

func (p *Parser) newFragment(location record.Location) *assemble.Fragment {
	return &assemble.Fragment{SourceIndex: p.source.Index, Location: location}
}

// markFragmentInvalid makes cause the InvalidReason of fragment, unless cause is nil or fragment is invalid already.
func markFragmentInvalid(fragment *assemble.Fragment, cause error) {
	fragment.MarkFragmentInvalid(cause)
}

// collectFieldNames adds the member names of node to Source.FieldNames, if node is among the first maxDescribedRecords
// records.
func (p *Parser) collectFieldNames(node *record.Node) {
	if p.describedRecordCount < maxDescribedRecords {
		p.describedRecordCount++
		p.source.FieldNames = record.AppendNames(p.source.FieldNames, node.ListFieldNames()...)
	}
}

// prepareRejection returns a function that rejects an unreadable record, together with the trace or conversation that
// partial identifies. partial is the parsed prefix of the record, and is not used after prepareRejection returns.
func (p *Parser) prepareRejection(partial *record.Node) func(location record.Location, cause error) error {
	fragment := p.newFragment(record.Location{})
	traceID := findTraceID(partial)
	session := partial.GetIDMember(p.keys.session)
	if session == nil && partial.HasListedMember(p.keys.role) {
		session = partial.GetIDMember(p.keys.id)
	}
	if session == nil && partial.HasMember("event") {
		session = partial.GetMember("senderid") // an event of Rasa
	}
	addFragment := p.assembler.AddFragment
	switch {
	case traceID != "" && isSpan(partial):
		fragment.Kind = assemble.KindOtherSpan
		fragment.TraceID = traceID
		addFragment = p.assembler.AddSpan
	case p.log.groupKey != "" && partial.IsObject():
		p.selectSession(partial.GetMember("sessionid").GetScalar())
		return p.rejectLogEntry
	case session.GetScalar() != "":
		fragment.Kind = assemble.KindRow
		fragment.GroupKey = assemble.FormatSessionKey(session.GetScalar())
	}
	return func(location record.Location, cause error) error {
		fragment.Location = location
		markFragmentInvalid(fragment, cause)
		return addFragment(fragment)
	}
}
