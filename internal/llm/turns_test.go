package llm

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/checkup/checkup/internal/testutil"
)

func TestBuildTurn_AssemblesToolCalls(t *testing.T) {
	const chunkFormat = `data: {"choices":[{"delta":{"tool_calls":[` +
		`{"index":%d,"function":{"name":%q,"arguments":%q}}]}}]}` + "\n\n"
	formatChunk := func(index int, name, arguments string) string {
		return fmt.Sprintf(chunkFormat, index, name, arguments)
	}
	for name, body := range map[string]string{
		"interleaved":   formatChunk(0, "f", "[") + formatChunk(1, "f", "[2]") + formatChunk(0, "", "1]"),
		"one index":     formatChunk(0, "f", "[1]") + formatChunk(0, "f", "[2]"),
		"repeated name": formatChunk(0, "f", "[") + formatChunk(0, "f", "1]") + formatChunk(1, "f", "[2]"),
		"not streamed": `{"choices":[{"message":{"content":"<think>a</think> ","tool_calls":[` +
			`{"function":{"name":"f","arguments":"[1]"}},{"function":{"name":"f","arguments":"[2]"}}]}}]}`,
	} {
		reader := responseReader{onFirstToken: func(bool) {}, setReadTimeout: func(time.Duration) {}}
		_ = reader.readBody(strings.NewReader(body)) // a stream without its end marker returns io.EOF
		turn := reader.buildTurn()
		actual := turn.Content
		for _, call := range turn.ToolCalls {
			actual += call.Function.Name + call.Function.Arguments
		}
		testutil.RequireEqual(t, name, "f[1]f[2]", actual)
	}
}
