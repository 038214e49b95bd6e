package postgres

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// tryAcquireLock locks the file called name without blocking. mode is syscall.LOCK_SH or syscall.LOCK_EX. It returns a
// nil file if a conflicting lock is held. The lock lasts until releaseLock, or until every copy of the descriptor
// closes.
func (c cluster) tryAcquireLock(name string, mode int) (*os.File, error) {
	// The file is world-readable, so that the directory's owner can lock a file that root created.
	file, err := os.OpenFile(c.getPath(name), os.O_CREATE|os.O_RDONLY|syscall.O_NOFOLLOW, 0o644)
	if err != nil {
		return nil, fmt.Errorf("cannot use the private Postgres: %w; check CHECKUP_HOME and its owner", err)
	}
	err = syscall.Flock(int(file.Fd()), mode|syscall.LOCK_NB)
	if err == nil {
		return file, nil
	}
	_ = file.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, nil
	}
	return nil, fmt.Errorf("lock %s: %w; CHECKUP_HOME must be on a local disk", file.Name(), err)
}

// releaseLock unlocks and closes file. Closing alone is not sufficient, because a child process holds a copy of every
// descriptor between fork and exec.
func releaseLock(file *os.File) error {
	unlockErr := syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
	return errors.Join(unlockErr, file.Close())
}
