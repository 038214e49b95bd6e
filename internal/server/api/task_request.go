package api

import (
	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/danielgtaylor/huma/v2"

	"github.com/checkup/checkup/internal/app"
)

// A TaskRequest defines which conversations a task or a schedule judges, and with which settings. It must not have a
// field that specifies a file or a provider, because clients are not authorized to select either.
//
//nolint:lll // a struct tag cannot span lines
type TaskRequest struct {
	Agent      string                  `json:"agent,omitzero" doc:"Select the conversations of this agent."`
	Since      string                  `json:"since,omitzero" doc:"Select conversations at or after this date (UTC) or RFC 3339 time." example:"2027-01-31"`
	Until      string                  `json:"until,omitzero" doc:"Select conversations before this date (UTC) or RFC 3339 time."`
	Where      map[string]scalarString `json:"where,omitzero" doc:"Select conversations whose metadata has these values."`
	Rubric     string                  `json:"rubric,omitzero" doc:"The name of a built-in rubric, or of one that a command has used. The default is diagnosis."`
	Sample     *float64                `json:"sample,omitzero" minimum:"0" maximum:"1" doc:"Diagnose all flagged conversations and this fraction of the others. The default is 1."`
	SampleSize int64                   `json:"sampleSize,omitzero" minimum:"1" doc:"Diagnose a weighted random sample of at most this many conversations."`
	Limit      int64                   `json:"limit,omitzero" minimum:"0" doc:"The maximum number of candidates. Not allowed for a schedule."`
	Fresh      bool                    `json:"fresh,omitzero" doc:"Do not reuse stored diagnoses."`
	BatchAPI   bool                    `json:"batchApi,omitzero" doc:"Use the provider's Batch API, at half price. Answers can take 24 hours."`
	Redact     *bool                   `json:"redact,omitzero" doc:"Mask e-mail addresses and phone numbers in addition to secrets. The default is true."`
	Offline    bool                    `json:"offline,omitzero" doc:"Judge by built-in rules instead of a model."`
	Budget     scalarString            `json:"budget,omitzero" doc:"Pause before the task exceeds this amount: tokens (500000, \"2M\") or money (\"5usd\"). A schedule draws the sample that fits it instead."`
}

func convertScalarMap(scalars map[string]scalarString) map[string]string {
	converted := map[string]string{}
	for key, value := range scalars {
		converted[key] = string(value)
	}
	return converted
}

func (r TaskRequest) buildTaskInput() app.TaskInput {
	return app.TaskInput{
		Agent:      r.Agent,
		Since:      r.Since,
		Until:      r.Until,
		Where:      convertScalarMap(r.Where),
		Rubric:     r.Rubric,
		Budget:     string(r.Budget),
		Sample:     r.Sample,
		SampleSize: r.SampleSize,
		Limit:      r.Limit,
		Fresh:      r.Fresh,
		BatchAPI:   r.BatchAPI,
		Redact:     r.Redact == nil || *r.Redact,
		Offline:    r.Offline,
	}
}

// A scalarString is decoded from a JSON string, number or boolean. A number or boolean is stored as its JSON text.
type scalarString string

// Schema implements huma.SchemaProvider.
func (scalarString) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{
		AnyOf: []*huma.Schema{{Type: huma.TypeString}, {Type: huma.TypeNumber}, {Type: huma.TypeBoolean}},
	}
}

func (s *scalarString) UnmarshalJSON(data []byte) error {
	kind := jsontext.Value(data).Kind()
	if kind == jsontext.KindString || kind == jsontext.KindNull {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalarString(data)
	return nil
}
