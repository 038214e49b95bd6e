package store

import (
	"context"
	"sync"
	"time"
)

const (
	// maxBatchedCalls is the maximum number of calls that are merged into one statement.
	maxBatchedCalls = 64
	// batchInterval is the duration between the starts of two statements while calls are waiting. A statement has a
	// high fixed cost, and a local server would otherwise receive many small ones.
	batchInterval = 20 * time.Millisecond
	// maxOverlappingStatements is the maximum number of running statements of one task. They overlap only if each takes
	// longer than batchInterval, as with a remote server.
	maxOverlappingStatements = 3
)

// A batchQueryFunc runs one statement for several inputs of one task, and returns one output per input, in order.
type batchQueryFunc[Input, Output any] func(ctx context.Context, taskID int64, inputs []Input) ([]Output, error)

// A queryBatcher coalesces the calls that arrive while a statement for the same task is running, and executes them as a
// single statement. A call is not delayed if no statement is running. Under load, many calls share a round trip and a
// commit.
type queryBatcher[Input, Output any] struct {
	// ctx is the context of all statements, so that a canceled caller does not cancel the other callers' statement.
	ctx      context.Context
	runQuery batchQueryFunc[Input, Output]

	mu sync.Mutex
	// queues has a key for each task with a running drainQueue goroutine.
	queues map[int64]*callQueue[Input, Output]
}

// A callQueue holds the waiting calls of one task. queryBatcher.mu guards its fields.
type callQueue[Input, Output any] struct {
	calls []*batchedCall[Input, Output]
	// goroutineCount is the number of drainQueue goroutines.
	goroutineCount int
	// lastStartTime is the start of the latest statement or goroutine.
	lastStartTime time.Time
}

type batchedCall[Input, Output any] struct {
	input  Input
	output Output
	err    error
	done   chan struct{}
}

func newQueryBatcher[Input, Output any](
	ctx context.Context, runQuery batchQueryFunc[Input, Output],
) *queryBatcher[Input, Output] {
	return &queryBatcher[Input, Output]{
		ctx:      ctx,
		runQuery: runQuery,
		queues:   map[int64]*callQueue[Input, Output]{},
	}
}

// submitCall queues input for the task with taskID and returns its output. If ctx is canceled first, it returns
// ctx.Err(), and the statement still runs.
func (b *queryBatcher[Input, Output]) submitCall(ctx context.Context, taskID int64, input Input) (Output, error) {
	call := &batchedCall[Input, Output]{input: input, done: make(chan struct{})}
	b.enqueueCall(taskID, call)
	select {
	case <-call.done:
		return call.output, call.err
	case <-ctx.Done():
		var zero Output
		return zero, ctx.Err()
	}
}

func (b *queryBatcher[Input, Output]) enqueueCall(taskID int64, call *batchedCall[Input, Output]) {
	b.mu.Lock()
	defer b.mu.Unlock()
	queue := b.queues[taskID]
	if queue == nil {
		queue = &callQueue[Input, Output]{}
		b.queues[taskID] = queue
	}
	queue.calls = append(queue.calls, call)
	if queue.goroutineCount < maxOverlappingStatements && time.Since(queue.lastStartTime) > batchInterval {
		queue.goroutineCount++
		queue.lastStartTime = time.Now()
		go b.drainQueue(taskID, queue)
	}
}

// drainQueue runs the calls of queue, which belongs to the task with taskID, until it is empty.
func (b *queryBatcher[Input, Output]) drainQueue(taskID int64, queue *callQueue[Input, Output]) {
	for {
		calls := b.dequeueCalls(taskID, queue)
		if len(calls) == 0 {
			return
		}
		b.runCalls(taskID, calls)
		time.Sleep(b.computeDelay(queue))
	}
}

// computeDelay returns the duration for which queue collects further calls before its next statement.
func (b *queryBatcher[Input, Output]) computeDelay(queue *callQueue[Input, Output]) time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(queue.calls) == 0 || len(queue.calls) >= maxBatchedCalls {
		return 0
	}
	return batchInterval - time.Since(queue.lastStartTime)
}

// dequeueCalls removes up to maxBatchedCalls calls from queue, which belongs to the task with taskID. If it returns
// none, the calling goroutine must end.
func (b *queryBatcher[Input, Output]) dequeueCalls(
	taskID int64, queue *callQueue[Input, Output],
) []*batchedCall[Input, Output] {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(queue.calls) == 0 {
		if queue.goroutineCount--; queue.goroutineCount == 0 {
			delete(b.queues, taskID)
		}
		return nil
	}
	count := min(len(queue.calls), maxBatchedCalls)
	calls := queue.calls[:count]
	queue.calls = queue.calls[count:]
	queue.lastStartTime = time.Now()
	return calls
}

// runCalls runs one statement for calls, which belong to the task with taskID, and completes them. After a
// non-transient error it runs each call separately, so that one invalid input does not fail the other calls.
func (b *queryBatcher[Input, Output]) runCalls(taskID int64, calls []*batchedCall[Input, Output]) {
	inputs := extractColumn(calls, func(call *batchedCall[Input, Output]) Input { return call.input })
	outputs, err := b.runQuery(b.ctx, taskID, inputs)
	if err != nil && len(calls) > 1 && !isTransient(err) {
		for index := range calls {
			b.runCalls(taskID, calls[index:index+1])
		}
		return
	}
	for index, call := range calls {
		call.err = err
		if err == nil {
			call.output = outputs[index]
		}
		close(call.done)
	}
}
