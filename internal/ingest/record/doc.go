// Package record splits a byte stream into records. It supports compression, text encodings and the file formats JSON,
// JSON Lines, CSV, TSV, xlsx, Parquet and OTLP protobuf, and recovers after a malformed record.
//
// Every record is a tree of Node values, regardless of its file format. The package does not depend on any product's
// field names: the caller supplies them through a JSONHandler or a TableConfig.
package record
