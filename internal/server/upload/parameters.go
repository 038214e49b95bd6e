package upload

import (
	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/domain"
)

// Parameters are the unparsed options of an upload. They correspond to the flags of `checkup import`.
type Parameters struct {
	Agent     string   `query:"agent" doc:"The name of the agent that the conversations belong to."`
	Format    string   `query:"format" doc:"The file's format. By default it is detected from the content."`
	Map       []string `query:"map" doc:"Maps a field to its column or key, as FIELD=NAME."`
	Role      []string `query:"role" doc:"Maps a speaker to a role, as NAME=ROLE."`
	Dates     string   `query:"dates" doc:"The field order in dates such as 01/02/2024: dmy or mdy."`
	Zone      string   `query:"zone" doc:"The time zone of timestamps that specify none. The default is UTC."`
	Documents bool     `query:"documents" doc:"Read text and {id, text} records as documents for an extraction rubric."`
}

func (p Parameters) parseInputOptions() (domain.InputOptions, error) {
	fieldMap, err := app.ParsePairs("map", p.Map)
	if err != nil {
		return domain.InputOptions{}, err
	}
	roles, err := app.ParsePairs("role", p.Role)
	if err != nil {
		return domain.InputOptions{}, err
	}
	return domain.InputOptions{
		Format:    p.Format,
		Map:       fieldMap,
		Roles:     roles,
		Dates:     p.Dates,
		Zone:      p.Zone,
		Documents: p.Documents,
	}, nil
}
