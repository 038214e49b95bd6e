package assemble

import (
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/checkup/checkup/internal/testutil"
)

// fillValue sets every exported field in value to a distinct non-zero value. counter supplies those values.
func fillValue(t *testing.T, value reflect.Value, counter *int64) {
	t.Helper()
	*counter++
	switch {
	case !value.CanSet():
	case value.CanInt():
		value.SetInt(*counter)
	case value.CanUint():
		value.SetUint(uint64(*counter))
	case value.Kind() == reflect.Bool:
		value.SetBool(true)
	case value.Kind() == reflect.String:
		value.SetString("text " + string(rune('A'+*counter)))
	case value.Kind() == reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fillValue(t, value.Index(0), counter)
	case value.Kind() == reflect.Struct:
		for _, field := range value.Fields() {
			fillValue(t, field, counter)
		}
	default:
		t.Fatalf("fillValue does not support the type %s", value.Type())
	}
}

// This test fails if a field is added to Fragment or domain.Message but not to fragmentCodec.
func TestFragmentCodec_EncodesEveryField(t *testing.T) {
	expected := new(Fragment)
	fillValue(t, reflect.ValueOf(expected).Elem(), new(int64))
	expected.GroupKey = "" // the sorter stores it separately
	actual := new(Fragment)
	decodeFragment(appendFragment(nil, expected), actual)
	testutil.AssertEqual(t, "decoded fragment", expected, actual, cmp.AllowUnexported(Fragment{}))
}
