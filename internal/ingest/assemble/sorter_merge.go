package assemble

import (
	"bufio"
	"container/heap"
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

const minRunBufferBytes = 4096

// mergeRuns spills the buffer, and passes the fragments of all runs to visit in sorted order.
func (s *sorter) mergeRuns(visit fragmentVisitor) error {
	if err := s.spillBuffer(); err != nil {
		return err
	}
	s.entries = nil
	s.buffer = nil
	runs, err := s.openRuns()
	if err != nil {
		return wrapSpillError(err)
	}
	var encoded []byte
	for len(runs) > 0 {
		run := runs[0]
		encoded = slices.Grow(encoded[:0], run.entry.size)[:run.entry.size]
		if _, err := io.ReadFull(run.reader, encoded); err != nil {
			return wrapSpillError(err)
		}
		if err := s.visitEntry(run.entry, encoded, visit); err != nil {
			return err
		}
		err := run.readHeader()
		switch {
		case err == nil:
			heap.Fix(&runs, 0)
		case errors.Is(err, io.EOF):
			heap.Pop(&runs)
		default:
			return wrapSpillError(err)
		}
	}
	return nil
}

// openRuns returns a reader for each non-empty run. The sorter's memory limit is divided among the readers.
func (s *sorter) openRuns() (runHeap, error) {
	bufferBytes := min(max(s.maxBufferBytes/len(s.runEnds), minRunBufferBytes), spillBufferBytes)
	var runs runHeap
	var start int64
	for _, end := range s.runEnds {
		section := io.NewSectionReader(s.spillFile, start, end-start)
		start = end
		run := &runReader{reader: bufio.NewReaderSize(section, bufferBytes)}
		err := run.readHeader()
		if errors.Is(err, io.EOF) {
			continue
		}
		if err != nil {
			return nil, err
		}
		heap.Push(&runs, run)
	}
	return runs, nil
}

// A runReader reads one sorted run. reader is positioned at the encoded fragment of entry.
type runReader struct {
	entry     sortEntry
	reader    *bufio.Reader
	keyBuffer []byte
}

// readHeader reads the next entry. It returns io.EOF at the end of the run.
func (r *runReader) readHeader() error {
	var sequence, size, keyLength int64
	for _, field := range []*int64{&sequence, &size, &keyLength} {
		value, err := binary.ReadVarint(r.reader)
		if err != nil {
			return err
		}
		*field = value
	}
	r.keyBuffer = slices.Grow(r.keyBuffer[:0], int(keyLength))[:keyLength]
	_, err := io.ReadFull(r.reader, r.keyBuffer)
	if r.entry.key != string(r.keyBuffer) {
		r.entry.key = string(r.keyBuffer)
	}
	r.entry.sequence = sequence
	r.entry.size = int(size)
	return err
}

// runHeap implements heap.Interface. Its first element is the run with the smallest entry.
type runHeap []*runReader

func (h runHeap) Len() int           { return len(h) }
func (h runHeap) Less(i, j int) bool { return compareEntries(h[i].entry, h[j].entry) < 0 }
func (h runHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *runHeap) Push(run any)      { *h = append(*h, run.(*runReader)) }

func (h *runHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
