// Package normalize extracts rows from a model's reply. It changes only the syntax and representation of values,
// records each change, and never infers missing content. It does no I/O.
//
// ExtractRows finds the rows in a reply, ParseJSON parses one row strictly, and NormalizeRow converts the row's values
// to the representation that a Shape specifies.
package normalize
