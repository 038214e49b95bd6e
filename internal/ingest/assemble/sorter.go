package assemble

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

const (
	// entryOverheadBytes is the approximate size in bytes of a sortEntry without its key.
	entryOverheadBytes = 48
	spillBufferBytes   = 256 << 10
)

// A sorter is an external merge sort of fragments by GroupKey and then by sequence. When its buffer is full, it
// writes a sorted run to a temporary file. The file is unlinked, so it is removed even if the process is killed.
type sorter struct {
	maxBufferBytes int
	fragmentCount  int

	entries    []sortEntry
	entryBytes int    // the approximate memory of entries
	buffer     []byte // the encoded fragments of entries
	lastKey    string // the key of the latest entry

	spillFile *os.File
	runEnds   []int64 // the end offset of each run in spillFile

	decodedFragment Fragment // the argument of each fragmentVisitor call
}

// A sortEntry contains the sort key of a fragment and the range of its encoding in the buffer.
type sortEntry struct {
	key      string
	sequence int64
	offset   int
	size     int
}

// A fragmentVisitor receives a fragment and the size of its encoding. The sorter overwrites *fragment after the call,
// but not the memory that its fields refer to.
type fragmentVisitor func(fragment *Fragment, encodedBytes int) error

func compareEntries(a, b sortEntry) int {
	if a.key == b.key {
		return cmp.Compare(a.sequence, b.sequence)
	}
	return strings.Compare(a.key, b.key)
}

// addFragment stores a copy of fragment. sequence determines its position among fragments with the same key.
func (s *sorter) addFragment(fragment *Fragment, sequence int64) error {
	if len(s.buffer) > s.maxBufferBytes/16 && cap(s.buffer) < s.maxBufferBytes {
		// One allocation of the final size avoids repeated copying. slices.Grow would also write to every page.
		s.buffer = append(make([]byte, 0, len(s.buffer)+s.maxBufferBytes), s.buffer...)
	}
	offset := len(s.buffer)
	s.buffer = appendFragment(s.buffer, fragment)
	// Adjacent fragments usually have the same key. Sharing its memory also makes their comparison faster.
	if fragment.GroupKey != s.lastKey {
		s.lastKey = strings.Clone(fragment.GroupKey)
	}
	s.entries = append(s.entries, sortEntry{
		key:      s.lastKey,
		sequence: sequence,
		offset:   offset,
		size:     len(s.buffer) - offset,
	})
	s.entryBytes += len(fragment.GroupKey) + entryOverheadBytes
	s.fragmentCount++
	if len(s.buffer)+s.entryBytes < s.maxBufferBytes {
		return nil
	}
	return s.spillBuffer()
}

// drainFragments passes all fragments to visit in sorted order, and closes the sorter.
func (s *sorter) drainFragments(visit fragmentVisitor) error {
	defer s.Close()
	if s.spillFile != nil {
		return s.mergeRuns(visit)
	}
	slices.SortFunc(s.entries, compareEntries)
	for _, entry := range s.entries {
		if err := s.visitEntry(entry, s.getEncoding(entry), visit); err != nil {
			return err
		}
	}
	return nil
}

// Close discards all fragments and releases the temporary file.
func (s *sorter) Close() {
	if s.spillFile != nil {
		_ = s.spillFile.Close() // its content is no longer needed
	}
	*s = sorter{maxBufferBytes: s.maxBufferBytes}
}

func (s *sorter) getEncoding(entry sortEntry) []byte {
	return s.buffer[entry.offset : entry.offset+entry.size]
}

func (s *sorter) visitEntry(entry sortEntry, encoded []byte, visit fragmentVisitor) error {
	fragment := &s.decodedFragment
	decodeFragment(encoded, fragment)
	fragment.GroupKey = entry.key
	fragment.sequence = entry.sequence
	return visit(fragment, entry.size)
}

// spillBuffer writes the buffered fragments to the temporary file as one sorted run, and empties the buffer.
func (s *sorter) spillBuffer() error {
	if err := s.openSpillFile(); err != nil {
		return wrapSpillError(err)
	}
	slices.SortFunc(s.entries, compareEntries)
	writer := bufio.NewWriterSize(s.spillFile, spillBufferBytes)
	for _, entry := range s.entries {
		header := binary.AppendVarint(writer.AvailableBuffer(), entry.sequence)
		header = binary.AppendVarint(header, int64(entry.size))
		header = binary.AppendVarint(header, int64(len(entry.key)))
		// Flush returns the error of a failed write.
		_, _ = writer.Write(append(header, entry.key...))
		_, _ = writer.Write(s.getEncoding(entry))
	}
	if err := writer.Flush(); err != nil {
		return wrapSpillError(err)
	}
	end, err := s.spillFile.Seek(0, io.SeekCurrent)
	if err != nil {
		return wrapSpillError(err)
	}
	s.runEnds = append(s.runEnds, end)
	s.entries = s.entries[:0]
	s.entryBytes = 0
	s.buffer = s.buffer[:0]
	return nil
}

// openSpillFile creates and unlinks the temporary file, unless it is open already.
func (s *sorter) openSpillFile() error {
	if s.spillFile != nil {
		return nil
	}
	file, err := os.CreateTemp("", "checkup-*")
	if err != nil {
		return err
	}
	s.spillFile = file
	return os.Remove(file.Name())
}

func wrapSpillError(err error) error {
	return fmt.Errorf("sort records in a temporary file: %w; "+
		"set TMPDIR to a directory with free space for twice the input", err)
}
