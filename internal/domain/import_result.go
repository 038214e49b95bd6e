package domain

// An ImportResult holds the counts of an import and the ids of its conversations, including duplicates.
type ImportResult struct {
	Import
	IDs IDSet
}
