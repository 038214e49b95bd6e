// Package format converts a record to fragments. It contains all code that depends on the log format of a product.
//
// Products share most of their structure, so there is one reader each for messages (message.go), content parts
// (part.go), request and response bodies (payload.go) and spans (span.go). The file of a product, such as
// langfuse.go, contains what is specific to it. Names are compared after record.NormalizeKey, so the key
// "toolcallid" matches tool_call_id and toolCallId.
//
// # Adding a format
//
// Create one file that is named after the product, and register its content in registry.go. Do only the steps that
// the format needs:
//
//  1. For new names, declare a product and add it to products. A product lists its --format value, roles, content
//     part types and OpenTelemetry attributes. See vercel_ai.go.
//  2. For a new record layout, write a detection and a parse function and add them to recordFormats, above any
//     generic format that also matches the records. The parse function reads messages with a messageReader and adds
//     any number of fragments, usually through a fragmentBuilder; skipRecord is the parse function of a
//     bookkeeping record, and appendPlaceholder represents an unknown type.
//     See batch.go, and see assemble.Kind for the ways in which fragments are combined.
//     A JSON layout that only one product writes is a productFormat in productFormats instead. See atif.go, and
//     codex.go for a log with one record for each event.
//  3. For a new span layout, add its detection to isSpan and its reader to readSpanContent. See langsmith.go.
//  4. Add a sample to formats_test.go in package ingest, and a row to docs/input.md.
//
// An alias of a common field, such as another name for the timestamp, belongs in fields.go. A new file format or
// compression belongs in package record, and is selected in file_format.go of package ingest.
//
// Conversations without an id get a digest of their messages and metadata as id. A change to the output for a
// supported format therefore changes stored ids, and the next import duplicates those conversations.
package format
