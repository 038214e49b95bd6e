package assemble

import "slices"

const (
	reasonAmbiguousBatchID = "several requests or responses have this custom_id: " +
		"import the input and output files of one batch at a time"
	reasonMissingBatchRequest = "the batch response has no request: import the batch's input file too"
)

// pairBatchLines returns the requests among the lines of one custom_id. If there is exactly one request and one
// response, it adds the response to the request. Otherwise it rejects the responses.
func (a *Assembler) pairBatchLines(lines []*Fragment) []*Fragment {
	var requests, responses []*Fragment
	for _, line := range removeDuplicates(lines) {
		if len(line.Input) > 0 {
			requests = append(requests, line)
		} else {
			responses = append(responses, line)
		}
	}
	// The successful response of a retried request replaces its failures.
	successes := slices.DeleteFunc(slices.Clone(responses), (*Fragment).hasErrorMessage)
	if len(successes) == 1 {
		responses = successes
	}
	if len(requests) == 1 && len(responses) == 1 {
		requests[0].Output = responses[0].Output
		requests[0].ErrorMessage = responses[0].ErrorMessage
		return requests
	}
	reason := reasonAmbiguousBatchID
	if len(requests) == 0 {
		reason = reasonMissingBatchRequest
	}
	for _, response := range responses {
		a.rejectFragment(response, reason)
	}
	return requests
}
