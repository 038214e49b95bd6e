package domain

// InputOptions configure how log files are read. The zero value detects every format from its content.
type InputOptions struct {
	// Format overrides the detection of the file format or record format. ingest.ListFormats returns the valid values.
	Format string `json:"format,omitzero"`
	// Map maps a field, such as "role", to its non-default column name or JSON key.
	Map map[string]string `json:"map,omitempty"`
	// Roles maps a speaker name to a role. The key "*" matches every unknown speaker.
	Roles map[string]string `json:"roles,omitempty"`
	// Dates is "dmy" or "mdy". It is required for a file whose dates are all valid in both orders.
	Dates string `json:"dates,omitzero"`
	// Zone is the time zone for timestamps without a zone. The default is UTC.
	Zone string `json:"zone,omitzero"`
	// Documents reads each text file and each {id, text} record as one user message.
	Documents bool `json:"documents,omitzero"`
	// Growing skips a truncated last record without a rejection, because a writer may still be appending to the file.
	Growing bool `json:"growing,omitzero"`
}
