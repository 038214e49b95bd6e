package record

import (
	"encoding/hex"
	"encoding/json/jsontext"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"
	"uuid"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

const (
	// maxBinaryIDBytes is the maximum size in bytes at which a binary value is treated as an id and written in
	// hexadecimal.
	maxBinaryIDBytes = 32
	maxDecimalScale  = 76
	// unixEpochJulianDay is the Julian day number of the Unix epoch, for converting INT96 timestamps.
	unixEpochJulianDay = 2_440_588
	secondsPerDay      = 24 * 60 * 60

	timeOfDayLayout = "15:04:05.999999999"
	localTimeLayout = time.DateOnly + "T" + timeOfDayLayout
)

// appendParquetValue appends value, which is not null, to dst as JSON. logicalType may be nil.
func appendParquetValue(dst []byte, value parquet.Value, logicalType format.LogicalTypeValue) []byte {
	switch annotation := logicalType.(type) {
	case *format.StringType, *format.EnumType:
		return appendQuotedBytes(dst, value.ByteArray())
	case *format.JsonType:
		if embedded := jsontext.Value(slices.Clone(value.ByteArray())); embedded.Compact() == nil {
			return append(dst, embedded...)
		}
	case *format.UUIDType:
		return appendQuotedString(dst, uuid.UUID(value.ByteArray()).String())
	case *format.TimestampType:
		instant := convertEpochCount(value.Int64(), annotation.Unit)
		if annotation.IsAdjustedToUTC {
			return appendQuotedString(dst, instant.Format(time.RFC3339Nano))
		}
		return appendQuotedString(dst, instant.Format(localTimeLayout))
	case *format.TimeType:
		return appendQuotedString(dst, convertEpochCount(value.Int64(), annotation.Unit).Format(timeOfDayLayout))
	case *format.DateType:
		return appendQuotedString(dst, time.Unix(int64(value.Int32())*secondsPerDay, 0).UTC().Format(time.DateOnly))
	case *format.DecimalType:
		return appendDecimal(dst, value, min(annotation.Scale, maxDecimalScale))
	case *format.IntType:
		if !annotation.IsSigned && value.Kind() == parquet.Int32 {
			return strconv.AppendUint(dst, uint64(value.Uint32()), 10)
		}
		if !annotation.IsSigned {
			return strconv.AppendUint(dst, value.Uint64(), 10)
		}
	}
	return appendPhysicalValue(dst, value)
}

func appendPhysicalValue(dst []byte, value parquet.Value) []byte {
	switch value.Kind() {
	case parquet.Boolean:
		return strconv.AppendBool(dst, value.Boolean())
	case parquet.Int32:
		return strconv.AppendInt(dst, int64(value.Int32()), 10)
	case parquet.Int64:
		return strconv.AppendInt(dst, value.Int64(), 10)
	case parquet.Float:
		return appendFloat(dst, float64(value.Float()), 32)
	case parquet.Double:
		return appendFloat(dst, value.Double(), 64)
	case parquet.Int96: // the timestamps of Spark and Hive
		words := value.Int96()
		instant := time.Unix((int64(words[2])-unixEpochJulianDay)*secondsPerDay, int64(words[1])<<32|int64(words[0]))
		return appendQuotedString(dst, instant.UTC().Format(time.RFC3339Nano))
	}
	data := value.ByteArray()
	switch {
	case utf8.Valid(data):
		return appendQuotedBytes(dst, data)
	case len(data) <= maxBinaryIDBytes:
		return appendQuotedString(dst, hex.EncodeToString(data))
	}
	return appendQuotedString(dst, "[binary]")
}

// appendQuotedBytes appends at most MaxRecordBytes of text to dst as a JSON string.
func appendQuotedBytes(dst, text []byte) []byte {
	return appendQuotedString(dst, text[:min(len(text), MaxRecordBytes)])
}

// appendFloat appends number, a float of bitSize bits, to dst as JSON, or null if number is NaN or infinite.
func appendFloat(dst []byte, number float64, bitSize int) []byte {
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return append(dst, "null"...)
	}
	return strconv.AppendFloat(dst, number, 'f', -1, bitSize)
}

// appendDecimal appends value divided by ten to the power of scale to dst. value is an integer or a big-endian two's
// complement number.
func appendDecimal(dst []byte, value parquet.Value, scale int32) []byte {
	unscaled := new(big.Int)
	switch value.Kind() {
	case parquet.Int32:
		unscaled.SetInt64(int64(value.Int32()))
	case parquet.Int64:
		unscaled.SetInt64(value.Int64())
	default:
		data := value.ByteArray()
		unscaled.SetBytes(data)
		if len(data) > 0 && data[0] >= 0x80 {
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
		}
	}
	divisor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return append(dst, new(big.Rat).SetFrac(unscaled, divisor).FloatString(int(scale))...)
}

// convertEpochCount returns the time in UTC that is count multiples of unit after the Unix epoch.
func convertEpochCount(count int64, unit format.TimeUnit) time.Time {
	step := unit.Value.Duration()
	countPerSecond := int64(time.Second / step)
	return time.Unix(count/countPerSecond, count%countPerSecond*int64(step)).UTC()
}
