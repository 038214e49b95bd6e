package domain

import "errors"

// ErrDiskFull means that the database cannot write because its disk has no space.
var ErrDiskFull = errors.New("the database's disk is full, and the stored data is intact: " +
	"free space on it (in CHECKUP_HOME for the private Postgres), then retry")
