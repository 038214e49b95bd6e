package record

import (
	"fmt"
	"io"
	"os"
)

// copyToTemporaryFile returns an unlinked file with the content of source, and its size. The caller must close it.
func copyToTemporaryFile(source io.Reader) (file *os.File, size int64, err error) {
	file, err = os.CreateTemp("", "checkup-*")
	if err != nil {
		return nil, 0, fmt.Errorf("create a temporary file: %w", err)
	}
	err = os.Remove(file.Name())
	if err == nil {
		size, err = io.Copy(file, source)
	}
	if err != nil {
		_ = file.Close() // the first error is reported
		return nil, 0, fmt.Errorf("copy the input to a temporary file: %w", err)
	}
	return file, size, nil
}
