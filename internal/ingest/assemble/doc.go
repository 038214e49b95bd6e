// Package assemble builds conversations from fragments. A Fragment is the content of one record, in a representation
// that does not depend on the product that wrote the record.
//
// A fragment that is a complete conversation is passed to the Sink immediately. All others are stored in external
// sorters, because the records of one conversation may be anywhere in the input. Assembler.Finish then runs these
// stages, each of which may add fragments to the later ones:
//
//  1. Calls that are linked by previous_response_id get a common group key (chained_calls.go).
//  2. The spans of each trace get the group key of their session (trace.go).
//  3. Each group becomes one or more conversations (group.go, identity.go). Rows are sorted and concatenated
//     (rows.go), and model calls are merged so that the history that they repeat appears once (session.go).
//  4. Calls without a session are joined if one repeats the messages of another (unkeyed_calls.go).
//  5. The conversations are passed to the Sink in the order of their first records (output.go).
//
// A conversation that is built from rows, calls or spans stores those fragments encoded (stored_batches.go).
// ContinueConversation repeats stage 3 on the fragments of a new conversation and of stored conversations, so the same
// rule applies within and across imports.
package assemble
