// Package judge is the batch engine. It obtains a final result for each row of a batch, for any rubric: it sends the
// rows in one request, validates the reply, saves the valid rows, repairs each invalid row once, and marks the rows
// that remain invalid as FAILED. It does not depend on the database or the job queue.
//
// The engine consists of steps that do no I/O. [PlanBatch] returns the first [Actions] of a batch.
// [Judge.BuildRequest] converts a [RequestState] to a request, and [Judge.ApplyResponse] converts the state and the
// response to the next Actions: the results to save, and the rows to repair, split or resend. A RequestState is
// serializable as JSON, so the response may be applied later and in another process.
//
// [Runner] executes the steps synchronously. It adds retries, a concurrency limit, budget reservations and the
// [InvalidOutputBreaker], and sends a conversation that exceeds the context window in parts. [CheckProvider] runs one
// batch without storing it, and [EstimateTask] computes the usage of a task without sending a request.
package judge
