// Package repair implements the single repair of a row that failed validation.
//
// A row is eligible for exactly one repair request. [BuildMessage] builds its user message, and [CheckReply]
// validates the reply and assigns the final error code. [SalvageFields] extracts unverified values from the output
// of a row that remains invalid. The package does no I/O; internal/judge sends the request.
package repair
