package upload

import (
	"bufio"
	"compress/gzip"
	"io"
	"net/http"
	"time"

	"github.com/checkup/checkup/internal/ingest"
	"github.com/checkup/checkup/internal/server/problem"
)

const gzipMagic = "\x1f\x8b"

// decompressFiles applies decompressFile to each of files, and converts errors with ConvertReadError.
func (u *Upload) decompressFiles(files Files) Files {
	return func(yield func(ingest.Input, error) bool) {
		for file, err := range files {
			if err == nil {
				file.Reader, err = u.decompressFile(file.Reader)
			}
			if err != nil {
				yield(ingest.Input{}, ConvertReadError(err))
				return
			}
			if !yield(file, nil) {
				return
			}
		}
	}
}

// decompressFile returns a reader of the decompressed file that enforces the size limit. Package ingest can read gzip
// too, but without a limit, so a file that is still compressed after one decompression is rejected.
func (u *Upload) decompressFile(file io.Reader) (io.Reader, error) {
	content := bufio.NewReader(file)
	if !hasGzipMagic(content) {
		return &sizeLimitReader{upload: u, source: content}, nil
	}
	decompressor, err := gzip.NewReader(content)
	if err != nil {
		return nil, err
	}
	decompressed := bufio.NewReader(decompressor)
	if hasGzipMagic(decompressed) {
		return nil, problem.NewValidationError("the file is compressed with gzip twice: decompress it once")
	}
	return &sizeLimitReader{upload: u, source: decompressed}, nil
}

func hasGzipMagic(reader *bufio.Reader) bool {
	prefix, _ := reader.Peek(len(gzipMagic)) // the next Read returns the error again
	return string(prefix) == gzipMagic
}

// A sizeLimitReader fails when the total size of the files of upload exceeds its size limit. It converts the errors of
// source with ConvertReadError.
type sizeLimitReader struct {
	upload *Upload
	source io.Reader
}

func (r *sizeLimitReader) Read(buffer []byte) (int, error) {
	byteCount, err := r.source.Read(buffer)
	r.upload.decompressedBytes += int64(byteCount)
	if r.upload.decompressedBytes > r.upload.maxBytes {
		return 0, newTooLargeError(r.upload.maxBytes)
	}
	if err != nil && !IsCleanEOF(err) {
		return byteCount, ConvertReadError(err)
	}
	return byteCount, err
}

// A deadlineReader sets the connection's read deadline to ReadTimeout before each read of a request body.
type deadlineReader struct {
	source     io.Reader
	controller *http.ResponseController
	// err is the first error, including io.EOF. No deadline is set after it, because net/http then reads the
	// connection in the background, and cancels the request if that read times out.
	err error
}

func (r *deadlineReader) Read(buffer []byte) (int, error) {
	if r.err != nil {
		return 0, r.err
	}
	r.err = r.controller.SetReadDeadline(time.Now().Add(ReadTimeout))
	if r.err != nil {
		return 0, r.err
	}
	byteCount, err := r.source.Read(buffer)
	r.err = err
	return byteCount, err
}
