package domain

import "github.com/checkup/checkup/status"

// SetWaitingForWorker sets WaitingFor of an active task that no live worker can run. hasEndpointWorker is true if a
// live worker has the task's endpoint but different settings.
func (t *Task) SetWaitingForWorker(hasEndpointWorker bool) {
	t.WaitingFor = "a worker"
	if t.Judge.IsOffline() {
		return
	}
	t.WaitingFor += " set up for " + t.Judge.Endpoint
	if hasEndpointWorker {
		t.WaitingFor += " with the CHECKUP_EXTRA_BODY and URL query that the task was created with"
	}
}

// SetWaitingFor sets WaitingFor of an active task that a live worker can run. workerWaitReason is the wait reason in
// that worker's heartbeat.
func (t *Task) SetWaitingFor(workerWaitReason string) {
	switch {
	case t.Stage == status.Improving || t.Stage == status.Reporting:
		t.WaitingFor = "the final report"
	case !t.Judge.IsOffline():
		t.WaitingFor = workerWaitReason
	}
}
