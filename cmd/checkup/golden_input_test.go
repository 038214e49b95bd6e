package main_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"

	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
)

const inputDirectory = "testdata/input"

// copyInputFiles copies the files of inputDirectory to the working directory, and returns their names.
func (f *fixture) copyInputFiles() []string {
	f.t.Helper()
	testutil.RequireNoError(f.t, os.CopyFS(f.Directory, os.DirFS(inputDirectory)))
	entries, err := os.ReadDir(inputDirectory)
	testutil.RequireNoError(f.t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// writeAnnotatedConversations writes the generated conversations 1 to count to the file name, each with a start
// time and the metadata keys "plan" and "reward".
func (f *fixture) writeAnnotatedConversations(name string, count int) string {
	f.t.Helper()
	var lines bytes.Buffer
	encoder := jsontext.NewEncoder(&lines)
	for number := 1; number <= count; number++ {
		conversation := fakellm.NewConversation(number, 0)
		conversation.StartedAt = time.Date(2025, time.March, number, 9, 0, 0, 0, time.UTC)
		plan := []string{"free", "pro"}[number%2]
		conversation.Metadata = fmt.Appendf(nil, `{"plan":%q,"reward":%d}`, plan, min(number%3, 1))
		testutil.RequireNoError(f.t, json.MarshalEncode(encoder, conversation))
	}
	return f.WriteFile(name, lines.String())
}

func TestGolden_ConvertFormats(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	for _, name := range f.copyInputFiles() {
		f.newGoldenFile("convert/"+strings.TrimSuffix(name, filepath.Ext(name))).recordCommand("convert", name)
	}
}

func TestGolden_ConvertOptions(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	f.WriteFile("cases.csv", "Case,Who,Said,date\na,Ann,Hi,01/02/2025 09:00\na,Bob,Hello,01/02/2025 09:01\n")
	f.WriteFile("annual.txt", "Revenue was 4 million.\n")
	f.WriteFile("documents.jsonl", `{"id":"q1","text":"Sales rose."}`+"\n"+`{"text":"Sales fell."}`+"\n")
	const mapping = "convert cases.csv --map session=Case,role=Who,content=Said"
	f.newGoldenFile("convert/options").recordCommands(
		"convert cases.csv",
		mapping,
		mapping+" --role Ann=user --role *=assistant --dates dmy --zone Europe/Berlin",
		"convert cases.csv --format jsonl",
		"convert --documents annual.txt documents.jsonl",
		"convert cases.csv --format avro",
		"convert cases.csv --map colour=Who",
		"convert missing.jsonl",
	)
}

func TestGolden_ConvertEncodings(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	const table = "conversation_id,role,content\r\na,user,Grüß Gott\r\na,assistant,你好\r\n"
	f.WriteFile("utf8_bom.csv", "\ufeff"+table)

	encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(table)
	testutil.RequireNoError(t, err)
	f.WriteFile("utf16.csv", encoded)

	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, err = writer.Write([]byte(table))
	testutil.RequireNoError(t, err)
	testutil.RequireNoError(t, writer.Close())
	f.WriteFile("table.csv.gz", compressed.String())

	workbook := excelize.NewFile()
	for i, row := range [][]any{{"session_id", "input", "output", "score"}, {7, "Hi", "Hello", 0.5}} {
		testutil.RequireNoError(t, workbook.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
	}
	testutil.RequireNoError(t, workbook.SaveAs(filepath.Join(f.Directory, "workbook.xlsx")))

	f.newGoldenFile("convert/encodings").recordCommands(
		"convert utf8_bom.csv", "convert utf16.csv", "convert table.csv.gz", "convert workbook.xlsx")
}
