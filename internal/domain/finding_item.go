package domain

// A FindingItem is the item of one finding of a diagnosis.
type FindingItem struct {
	// FindingIndex is the index in Diagnosis.ListFindings.
	FindingIndex int
	Item
}

// An UngroupedCount is the number of findings of one task that belong to no item.
type UngroupedCount struct {
	TaskID int64
	Count  int64
}
