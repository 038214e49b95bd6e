package format

import "time"

// GetZone returns the time zone for timestamps without a zone.
func (m *Mapping) GetZone() *time.Location { return m.zone }
