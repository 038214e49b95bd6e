package domain

import "testing"

func TestAlertEvent_NeedsAlert(t *testing.T) {
	for event, expected := range map[AlertEvent]bool{
		{Status: "PARTIAL"}:                      true,
		{Status: "FAILED"}:                       true,
		{Status: "INSUFFICIENT_DATA"}:            true,
		{Status: "COMPLETED", NewItemCount: 1}:   true,
		{Status: "COMPLETED", WorseItemCount: 1}: true,
		{Status: "COMPLETED"}:                    false,
		{Status: "PAUSED"}:                       false,
	} {
		if actual := event.NeedsAlert(); actual != expected {
			t.Errorf("NeedsAlert(%+v): expected %v, actual %v", event, expected, actual)
		}
	}
}
