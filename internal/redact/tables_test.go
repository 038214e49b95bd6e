package redact

import (
	"testing"

	"github.com/checkup/checkup/internal/testutil"
)

func TestMaskText_TableRowsAndPhoneLabels(t *testing.T) {
	expectedByInput := map[string]string{
		"| password | S3cretPw8 |":                 "| password | [PASSWORD_1] |",
		"|password|S3cretPw8|bob|":                 "|password|[PASSWORD_1]|bob|",
		"| **Password** | `sunshine` |\n| a | b |": "| **Password** | `[PASSWORD_1]` |\n| a | b |",
		"| `password` | sunshine |":                "| `password` | [PASSWORD_1] |",
		"| password | S3cretPw8 |\n|---|---|":      "| password | [PASSWORD_1] |\n|---|---|",
		`{"a":"| PIN | 4821 |\n| CVV | 737 |"}`:    `{"a":"| PIN | [PIN_1] |\n| CVV | [CVV_1] |"}`,
		"|API key|a8f3k29dk3|":                     "|API key|[KEY_1]|",
		"| Phone number | 030 123456 | work |":     "| Phone number | [PHONE_1] | work |",
		"Tel. 030/12345678":                        "Tel. [PHONE_1]",
		"Tel.: 030 / 123 456":                      "Tel.: [PHONE_1]",
		"Tel.-Nr. 5551234":                         "Tel.-Nr. [PHONE_1]",
		"Telefon: 0171/1234567, danke":             "Telefon: [PHONE_1], danke",
		"phone +49 30/12345678":                    "phone [PHONE_1]",
	}
	for _, row := range [][3]string{
		{"| Password | ", "correct horse battery staple", " |"},
		{"|Password|", "Correct Horse Battery Staple", "|"},
		{"| Password | ", "blue elephant", " |"},
		{"| Password | ", "hunter2x9", " (temporary) |"},
		{"Password | ", "hunter2x9", ""},
		{"Password | ", "correct horse battery staple", "\nUser | bob"},
		{"Wi-Fi password | ", "hunter2x9", " | guests"},
		{"Name | Value\n--- | ---\npassword | ", "sunshine", ""},
		{`{"a":"Password | `, "hunter2x9", `"}`},
		{"| password | ", `Zq81\|mmTT4`, " |"},
		{"|password|", `Zq\|mm\|TT4`, "|bob|"},
		{`{"a":"| password | `, `Zq81\\|mmTT4`, ` |"}`},
	} {
		expectedByInput[row[0]+row[1]+row[2]] = row[0] + "[PASSWORD_1]" + row[2]
	}
	expectedByInput[`API key | a8f3k29dk3\|x7Tq`] = "API key | [KEY_1]"
	for _, input := range []string{
		"Password | SHA256\n--- | ---",
		"| Password | Estimated brute force duration |\n|---|---|",
		"| password | Secret used to authenticate |",
		"| Password | Security settings |",
		"| password | bcrypt hash |",
		`| password | string\|null |`,
		"Reset Password | Office365",
		"Password | Acme",
		"echo $password | sha256sum",
		"cat password | gpg2",
		"passwd | base64",
		"| user | password | created_at |",
		"| Password | Description |\n| --- | --- |",
		"| Password | SHA256 |\n|:-:|:-:|",
		"| id | password | address1 |\n|-|-|-|",
		"| password | string | required |",
		"| password | VARCHAR(255) |",
		"| password | 8-character minimum |",
		"| password | |",
		"cat log | grep password | base64 | wc",
		"grep token | sha256sum",
		"I lost my phone. 12345678 is the order.",
		"call me on 03/04/2025",
		"call me 03/04 10.30",
		"phone 1920/1080",
	} {
		expectedByInput[input] = input
	}
	for input, expected := range expectedByInput {
		testutil.AssertEqual(t, "masked text", expected, MaskText(input, true))
	}
}
