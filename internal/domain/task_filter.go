package domain

// A TaskFilter selects one page of tasks, newest first.
type TaskFilter struct {
	// Agent selects the tasks of one agent, or of all agents if it is empty.
	Agent string
	// IsAgentExact makes an empty Agent select only the tasks without an agent.
	IsAgentExact bool
	// BeforeID is the last task id of the previous page, or 0 for the first page.
	BeforeID int64
	// Limit is the page size, or 0 for no limit.
	Limit int
}
