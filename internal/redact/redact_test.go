package redact

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
)

const (
	visaNumber       = "4111111111111111"
	mastercardNumber = "5555555555554444"
	// Test keys are concatenated from parts, so that secret scanners do not report them.
	randomToken = "Zx81Qm3vT0aLp5Kd7Rw2Yc9N"
	apiKey      = "sk-" + randomToken
)

type maskTest struct {
	input    string
	expected string
}

// secretTests have values that are masked regardless of maskPersonal.
var secretTests = []maskTest{
	{input: "Use 4111 1111 1111 1111 12/29 123.", expected: "Use [CARD_1] 12/29 [CVV_1]."},
	{
		input:    "4111-1111-1111-1111, not " + mastercardNumber + " but " + visaNumber,
		expected: "[CARD_1], not [CARD_2] but [CARD_1]",
	},
	{input: visaNumber + " " + mastercardNumber, expected: "[CARD_1] [CARD_2]"},
	{input: "Amex 3782 822463 10005, Diners 30569309025904", expected: "Amex [CARD_1], Diners [CARD_2]"},
	{input: "卡号6200000000000005，另一张6205 5000 0000 0000 004。", expected: "卡号[CARD_1]，另一张[CARD_2]。"},
	{input: "卡号是４１１１　１１１１　１１１１　１１１１谢谢", expected: "卡号是[CARD_1]谢谢"},
	{
		input:    "4111\u00a01111\u00a01111\u00a01111 or card-" + visaNumber + "exp12",
		expected: "[CARD_1] or card-[CARD_1]exp12",
	},
	{
		input:    `{"card":` + visaNumber + `,"f":` + visaNumber + `.0,"s":"\"` + visaNumber + `"}`,
		expected: `{"card":"[CARD_1]","f":"[CARD_1]","s":"\"[CARD_1]"}`,
	},
	{
		input:    `{"note":"\u5361\u53f7` + visaNumber + `\n` + apiKey + `\tok"}`,
		expected: `{"note":"\u5361\u53f7[CARD_1]\n[KEY_1]\tok"}`,
	},
	{input: `{"body":"{\"a\":\"x\\n` + visaNumber + `\"}"}`, expected: `{"body":"{\"a\":\"x\\n[CARD_1]\"}"}`},
	{
		input:    "https://example.com/?q=pan%3D" + visaNumber + "&key=AIza" + randomToken,
		expected: "https://example.com/?q=pan%3D[CARD_1]&key=[KEY_1]",
	},
	{input: "OPENAI_API_KEY=" + apiKey + " 密钥" + apiKey + "。", expected: "OPENAI_API_KEY=[KEY_1] 密钥[KEY_1]。"},
	{input: "Try sk-proj-a_b-" + randomToken + "-x_y.", expected: "Try [KEY_1]."},
	{input: "ghp_" + randomToken + " xoxb-12-34-" + randomToken, expected: "[KEY_1] [KEY_2]"},
	{input: "token=abcdefghijklmnop secret: supersecretvalue", expected: "token=[KEY_1] secret: [KEY_2]"},
	{input: "password is Tr0ub<3, password=P@ss(1)", expected: "password is [PASSWORD_1], password=[PASSWORD_2]"},
	{input: "id AKIA" + "IOSFODNN7EXAMPLE", expected: "id [KEY_1]"},
	{
		input:    `{"aws_secret_access_key": "wJal\/` + randomToken + `"}`,
		expected: `{"aws_secret_access_key": "[KEY_1]"}`,
	},
	{input: "Authorization: Bearer " + randomToken + "==", expected: "Authorization: Bearer [KEY_1]"},
	{
		input:    "jwt=eyJ" + randomToken + ".eyJ" + randomToken + "." + randomToken + " ok",
		expected: "jwt=[KEY_1] ok",
	},
	{
		input: `"-----BEGIN RSA PRIVATE` + ` KEY-----\n` + randomToken +
			`\nAB==\n-----END RSA PRIVATE KEY-----\n"`,
		expected: `"[KEY_1]\n"`,
	},
	{input: `4222222222222, 5018123456789014 or 622212345678901236`, expected: `[CARD_1], [CARD_2] or [CARD_3]`},
	{
		input:    `RuPay 6082000000000008, UnionPay 8171999927660000, Elo 6362970000457013`,
		expected: `RuPay [CARD_1], UnionPay [CARD_2], Elo [CARD_3]`,
	},
	{
		input:    `4111/1111/1111/1111 or 4111_1111_1111_1111 or 4111·1111·1111·1111`,
		expected: `[CARD_1] or [CARD_1] or [CARD_1]`,
	},
	{
		input:    `CC4111111111111111 pan_4111111111111111 No.4111111111111111`,
		expected: `CC[CARD_1] pan_[CARD_1] No.[CARD_1]`,
	},
	{
		input:    `card number: 4111 1111 1111 1112, card 41 11 11 11 11 11 11 11`,
		expected: `card number: [CARD_1], card [CARD_2]`,
	},
	{
		input:    `the CVV is 737, CVC2: 1234, security code 999, 安全码是321`,
		expected: `the CVV is [CVV_1], CVC2: [CVV_2], security code [CVV_3], 安全码是[CVV_4]`,
	},
	{input: `My PIN for the card is 9041. PIN 9041`, expected: `My PIN for the card is [PIN_1]. PIN [PIN_1]`},
	{
		input:    `{"pin": "90417","cardCvv":123,"new_password":"a b\"c"}`,
		expected: `{"pin": "[PIN_1]","cardCvv":"[CVV_1]","new_password":"[PASSWORD_1]"}`,
	},
	{
		input:    `{"a":"{\"pin\":9041,\"password\":\"x\\\"y\"}"}`,
		expected: `{"a":"{\"pin\":\"[PIN_1]\",\"password\":\"[PASSWORD_1]\"}"}`,
	},
	{
		input:    `my password is Hunter2!Tr0ub. Is Hunter2!Tr0ub weak?`,
		expected: `my password is [PASSWORD_1]. Is [PASSWORD_1] weak?`,
	},
	{
		input:    `The password is swordfish. Change my password to 'open sesame'`,
		expected: `The password is [PASSWORD_1]. Change my password to '[PASSWORD_2]'`,
	},
	{
		input:    `我的密码是abc123，支付密码：888888。密码改成Qw#12345吧`,
		expected: `我的密码是[PASSWORD_1]，支付密码：[PASSWORD_2]。密码改成[PASSWORD_3]吧`,
	},
	{input: `["\u5bc6\u7801\u662fabc123"]`, expected: `["\u5bc6\u7801\u662f[PASSWORD_1]"]`},
	{
		input:    `/login?user=a&password=s3cret&next=/ DB_PASSWORD=letmein`,
		expected: `/login?user=a&password=[PASSWORD_1]&next=/ DB_PASSWORD=[PASSWORD_2]`,
	},
	{
		input:    `<password>s3cret</password> --password s3cr3t2`,
		expected: `<password>[PASSWORD_1]</password> --password [PASSWORD_2]`,
	},
	{input: "token=9f8e7d6c5b4a3928 secret: " + randomToken, expected: `token=[KEY_1] secret: [KEY_2]`},
	{
		input:    "X-Api-Key: abc123def Authorization: Basic " + "YWRtaW46czNjcmV0",
		expected: `X-Api-Key: [KEY_1] Authorization: Basic [KEY_2]`,
	},
	{
		input:    `Cookie: sid=a1b2c3; theme=dark and Set-Cookie: id=x9; Path=/`,
		expected: `Cookie: sid=[COOKIE_1]; theme=[COOKIE_2] and Set-Cookie: id=[COOKIE_3]; Path=/`,
	},
	{
		input:    "postgres://admin:" + "S3c@r3t@db.example.com/prod",
		expected: `postgres://admin:[PASSWORD_1]@db.example.com/prod`,
	},
	{
		input:    "redis://:" + "pa/ss@cache:6379 curl -u ann:" + "s3cret x",
		expected: `redis://:[PASSWORD_1]@cache:6379 curl -u ann:[PASSWORD_2] x`,
	},
	{
		input:    "AccountKey=" + randomToken + "==;Suffix=a&sig=" + randomToken,
		expected: `AccountKey=[KEY_1];Suffix=a&sig=[KEY_2]`,
	},
	{input: "hf_" + "qWmZxKpLvBnRtYhGdFsJcXzQwErTyUiOpA", expected: `[KEY_1]`},
	{
		input:    "-----BEGIN PGP PRIVATE" + " KEY BLOCK-----\nVersion: 2\n\n" + randomToken + "\nok",
		expected: "[KEY_1]\nok",
	},
	{input: "-----BEGIN EC PRIVATE" + " KEY-----\nProc-Type: 4,ENCRYPTED\n\n" + randomToken, expected: `[KEY_1]`},
	{input: `DE89 3704 0044 0532 0130 00 or GB82WEST12345698765432 THANKS`, expected: `[IBAN_1] or [IBAN_2] THANKS`},
	{input: `078-05-1120, SSN: 078051120, 身份证11010519491231002X。`, expected: `[SSN_1], SSN: [SSN_1], 身份证[ID_1]。`},
}

// personalDataTests have values that are masked only if maskPersonal is true.
var personalDataTests = []maskTest{
	{
		input:    "Ana.Li+a@example.com, ana.li+a@EXAMPLE.com or 'o'neil@example.com'.",
		expected: "[EMAIL_1], [EMAIL_1] or '[EMAIL_2]'.",
	},
	{input: "邮箱li@example.com手机13800138000或+86 138-0013-8000", expected: "邮箱[EMAIL_1]手机[PHONE_1]或[PHONE_1]"},
	{
		input:    `{"to":"a\nli\u0040example.com","tel":"\u002B1 415 555 0123"}`,
		expected: `{"to":"a\n[EMAIL_1]","tel":"[PHONE_1]"}`,
	},
	{input: "(415) 555-0123, 415.555.0123 or 1-415-555-0199.", expected: "[PHONE_1], [PHONE_1] or [PHONE_2]."},
	{input: "+44 20 7946 0958 (020 7946 0958)", expected: "[PHONE_1] ([PHONE_1])"},
	{input: `josé@example.com, m\u00fcller@example.com`, expected: "[EMAIL_1], [EMAIL_2]"},
	{input: "My phone number is 2025550123; 电话是65551234", expected: "My phone number is [PHONE_1]; 电话是[PHONE_2]"},
	{input: "电话010-65551234。", expected: "电话[PHONE_1]。"},
	{input: `{"phone":4155550123,"order":4155550124}`, expected: `{"phone":"[PHONE_1]","order":4155550124}`},
	{input: "call 0044 7700 900126 or 07700 900126", expected: "call [PHONE_1] or [PHONE_1]"},
	{input: "иван@пример.рф, 张三@example.cn", expected: "[EMAIL_1], [EMAIL_2]"},
	{input: "Mon numéro : 06 39 98 12 34", expected: "Mon numéro : [PHONE_1]"},
}

// unmaskedTexts resemble secrets or personal data, but must not be masked.
var unmaskedTexts = []string{
	"order 4111111111111112",                      // invalid Luhn checksum
	"order 9000000000000001 and 1234567812345670", // valid checksums, unknown issuers
	"ORD-" + visaNumber + " txn_" + visaNumber + " " + visaNumber + "abc 9" + visaNumber,
	"score 0." + visaNumber,
	"at 1800000000000, 1800000000, 20270104183200 or 2027-01-04T18:32:00+08:00",
	"2027-01-04 18:32:00 +0800, 04.01.2027, 01-04-2027 1200",
	"order 112-4155550-1234567, #W2378156, EAN 4006381333931, IMEI 356938035643809",
	"41111111-1111-1111-8111-111111111111 e3b0c44298fc1c149afbf4c8996fb92427ae41e4",
	"sk-learn-tutorial-for-beginners-2024 task-" + randomToken + " call_" + randomToken +
		" pk_live_" + randomToken,
	"api_key=os.environ.OPENAI_API_KEY, Bearer YOUR_ACCESS_TOKEN_GOES_HERE",
	"react@18.2.0 logo@2x.png @alice root@localhost 192.168.100.200",
	`{"Smartphone": "1801234567", "hotel": 4155550123}`,
	"balance +12345.67, total 1 234 567, zip 94107-1234",
	"hf_AutoModelForCausalLM npm_config_strictPeerDependencies sk_buff_allocatedFragments",
	"order 403-123-4567, order number is 13800138000, ticket 123-45-6789, credit_card_7815826",
	"I forgot my password yesterday. The password is incorrect. My password is not working. Password: required",
	"Reset your password at https://example.com/reset, or send the password to me. 密码是多少？忘记密码了",
	`password = getpass(); token = response.token; password=user.password; {"password": null, "max_tokens": 100000}`,
	`{"password":{"type":"string"},"key":"user_12345","next_page_token":"a1b2c3d4e5f6"} ["password:",5,"x"]`,
	"pin 3 of the chip, shipping 12345, the secret is patience, git@github.com:a/b.git http://localhost:8080/@me",
	"[4111,1111,1111,1111] years 2020 2021 2022 2023",
}

func TestMaskText_Secrets(t *testing.T) {
	for _, test := range secretTests {
		testutil.AssertEqual(t, "text without maskPersonal", test.expected, MaskText(test.input, false))
		testutil.AssertEqual(t, "text with maskPersonal", test.expected, MaskText(test.input, true))
	}
}

func TestMaskText_PersonalData(t *testing.T) {
	for _, test := range personalDataTests {
		testutil.AssertEqual(t, "text without maskPersonal", test.input, MaskText(test.input, false))
		testutil.AssertEqual(t, "text with maskPersonal", test.expected, MaskText(test.input, true))
	}
}

func TestMaskText_NoFalsePositives(t *testing.T) {
	for _, text := range unmaskedTexts {
		testutil.AssertEqual(t, "text", text, MaskText(text, true))
	}
}

// newConversation returns a conversation whose tool list, messages and metadata contain systemCard, userCard, key and
// email.
func newConversation(systemCard, userCard, key, email string) *domain.Conversation {
	return &domain.Conversation{
		ID:    "li@example.com",
		Tools: jsontext.Value(`[{"description":"Sign in with ` + key + `"}]`),
		Messages: []domain.Message{
			{Role: domain.RoleSystem, Content: "The test card is " + systemCard},
			{Role: domain.RoleUser, Name: email, Content: "Mine is " + userCard},
			{Role: domain.RoleAssistant, ToolCalls: []domain.ToolCall{
				{Function: domain.Function{Name: "ping", Arguments: "{}"}},
				{Function: domain.Function{Name: "pay", Arguments: `{"card":"` + systemCard + `"}`}},
			}},
			{Role: domain.RoleTool, Content: "charged " + systemCard + ", not " + userCard},
		},
		Metadata: jsontext.Value(`{"user":"` + email + `"}`),
	}
}

func TestMaskConversation(t *testing.T) {
	input := newConversation(visaNumber, mastercardNumber, apiKey, "li@example.com")
	actual := MaskConversation(input, true)

	expected := newConversation("[CARD_1]", "[CARD_2]", "[KEY_1]", "[EMAIL_1]")
	testutil.AssertEqual(t, "masked conversation", expected, actual)
	expectedInput := newConversation(visaNumber, mastercardNumber, apiKey, "li@example.com")
	testutil.AssertEqual(t, "input after masking", expectedInput, input)
	if MaskConversation(actual, true) != actual {
		t.Error("conversation without secrets: expected the same pointer, actual a copy")
	}
}

func TestMasker_ClearSecrets(t *testing.T) {
	policy := strings.Repeat("Confirm each change. ", minCachedTextBytes) + "Code Tr0ub4dor, card " + visaNumber
	masker := NewMasker(true)
	// Only the second conversation has the label that identifies the password in policy.
	for _, userText := range []string{mastercardNumber, "My password: Tr0ub4dor", "Tr0ub4dor", visaNumber} {
		conversation := &domain.Conversation{Messages: []domain.Message{
			{Role: domain.RoleSystem, Content: policy},
			{Role: domain.RoleUser, Content: userText},
		}}
		masker.ClearSecrets()
		actual := masker.MaskConversation(conversation)
		testutil.AssertEqual(t, "conversation with "+userText, MaskConversation(conversation, true), actual)
		expectedSuffix := "Code Tr0ub4dor, card [CARD_1]"
		if strings.Contains(userText, "password") {
			expectedSuffix = "Code [PASSWORD_1], card [CARD_1]"
		}
		testutil.AssertContains(t, "system prompt", actual.Messages[0].Content, expectedSuffix)
	}
}

func TestMaskConversation_ValuesWithoutLabel(t *testing.T) {
	buildConversation := func(password, code string) *domain.Conversation {
		return &domain.Conversation{Messages: []domain.Message{
			{Role: domain.RoleUser, Content: "Sign in with " + password + " please"},
			{Role: domain.RoleTool, Content: `{"password":"` + password + `"}`},
			{Role: domain.RoleAssistant, Content: "Thanks. What is the CVV of your card?"},
			{Role: domain.RoleUser, Content: "It's " + code + "."},
		}}
	}
	actual := MaskConversation(buildConversation("Tr0ub4dor", "737"), false)
	testutil.AssertEqual(t, "masked conversation", buildConversation("[PASSWORD_1]", "[CVV_1]"), actual)
}

func TestMaskExcerpt_MasksPartOfSecret(t *testing.T) {
	const text = "Pay to DE89 3704 0044 0532 0130 00 today"
	actual := NewMasker(true).MaskExcerpt(text, strings.Index(text, "0532"), len(text))
	testutil.AssertEqual(t, "excerpt", "[IBAN_1] today", actual)
}

func TestMaskTextReversibly(t *testing.T) {
	const document = `MASKED a\_li@example.com 4111~1111~1111~1111`
	masked, substitution := MaskTextReversibly(document)
	testutil.AssertEqual(t, "masked document",
		`MASKED MASKED1EMAIL1X\_MASKED1EMAIL2X MASKED1CARD3X~MASKED1CARD4X~MASKED1CARD4X~MASKED1CARD4X`, masked)
	restored, ok := substitution.RestoreValues(masked)
	testutil.AssertEqual(t, "restored document", document, restored)
	testutil.AssertEqual(t, "ok", true, ok)
	_, ok = substitution.RestoreValues("MASKED1EMAIL9X")
	testutil.AssertEqual(t, "ok for an unknown placeholder", false, ok)
}

func TestMaskText_RandomSeparators(t *testing.T) {
	secrets := []string{visaNumber, "5555 5555 5555 4444", apiKey, "li@example.com", "+442079460958"}
	separators := []string{", ", "\n\n", "号", "。", `"`, " and ", "\t(", "；", "<", "😀", "\u2028"}
	rapid.Check(t, func(t *rapid.T) {
		input := ""
		for range rapid.IntRange(1, 8).Draw(t, "secretCount") {
			input += rapid.SampledFrom(secrets).Draw(t, "secret")
			input += rapid.SampledFrom(separators).Draw(t, "separator")
		}
		masked := MaskText(input, true)
		for _, secret := range secrets {
			suffix := secret[len(secret)-4:]
			if strings.Contains(masked, suffix) {
				t.Fatalf("masked text: expected not to contain %q, actual %q", suffix, masked)
			}
		}

		// Masking and JSON encoding must produce the same result in either order.
		encoded, err := json.Marshal([]string{input}, jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true))
		if err != nil {
			t.Fatalf("encode input: %v", err)
		}
		var decoded []string
		if err := json.Unmarshal([]byte(MaskText(string(encoded), true)), &decoded); err != nil {
			t.Fatalf("decode masked JSON: %v", err)
		}
		if decoded[0] != masked {
			t.Fatalf("text masked inside JSON: expected %q, actual %q", masked, decoded[0])
		}
	})
}

func TestMaskText_SequentialPlaceholderNumbers(t *testing.T) {
	var input, expected strings.Builder
	for number := 1; number <= 20_000; number++ {
		fmt.Fprintf(&input, `u%d@example.com\n`, number)
		fmt.Fprintf(&expected, `[EMAIL_%d]\n`, number)
	}
	testutil.AssertEqual(t, "masked text", expected.String(), MaskText(input.String(), true))
}

func TestMaskText_AdjacentTokens(t *testing.T) {
	tokens := []string{
		visaNumber, "4111 ", "1111", apiKey, randomToken, "li@example.com", "13800138000", "+1 415 555 0123",
		"Bearer ", "phone", "-", ".", " ", "@", "e", "=", "é", "４", `\`, `\n`, `\u0034`, `","`, "%20",
		"password", "pin", "token", "cookie: a=", "://", ":", " is ", "'", `\"`, `":"`, "密码", "s3cret", "iban ",
	}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(tokens), 1, 8).Draw(t, "tokens"), "")
		for _, format := range []string{"%s", `["%s"]`, "[%s]"} {
			assertInvariants(t, fmt.Sprintf(format, text), true)
		}
	})
}

func FuzzText(f *testing.F) {
	for _, test := range slices.Concat(secretTests, personalDataTests) {
		f.Add(test.input, true)
	}
	f.Add(strings.Join(unmaskedTexts, " "), false)
	f.Fuzz(func(t *testing.T, input string, maskPersonal bool) { assertInvariants(t, input, maskPersonal) })
}

// assertInvariants checks that MaskText(input, maskPersonal) is idempotent, and preserves valid UTF-8 and valid JSON.
func assertInvariants(t rapid.TB, input string, maskPersonal bool) {
	t.Helper()
	masked := MaskText(input, maskPersonal)
	maskedTwice := MaskText(masked, maskPersonal)
	if maskedTwice != masked {
		t.Errorf("input %q: second pass: expected %q, actual %q", input, masked, maskedTwice)
	}
	if utf8.ValidString(input) && !utf8.ValidString(masked) {
		t.Errorf("input %q: expected valid UTF-8, actual %q", input, masked)
	}
	if isJSONContainer(input) && !isJSONContainer(masked) {
		t.Errorf("input %q: expected valid JSON, actual %q", input, masked)
	}
}

// BenchmarkMaskText masks 1 MB of one repeated string. All inputs except "prose" take quadratic time if a search
// restarts at each byte.
func BenchmarkMaskText(b *testing.B) {
	for name, unit := range map[string]string{
		"prose": `The kettle from order 482913 arrived broken. ` +
			`{"item": "耳机", "paid": 129, "state": "delivered"} `,
		"digits":       "4111 ",
		"cards":        visaNumber + "-",
		"backslashes":  `\`,
		"escapes":      `\u4e2d`,
		"prefixes":     "sk-",
		"tokens":       "eyJ.",
		"equals signs": "a=",
		"at signs":     "a@",
		"parentheses":  "(1",
		"labels":       "password=",
		"keys":         "key:",
		"cookies":      "cookie:a=[KEY_1];",
		"URLs":         "://a:",
		"PEM":          "-----BEGIN PRIVATE KEY-----",
	} {
		text := strings.Repeat(unit, 1<<20/len(unit))
		for _, maskPersonal := range []bool{false, true} {
			b.Run(fmt.Sprint(name, "/maskPersonal=", maskPersonal), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					MaskText(text, maskPersonal)
				}
			})
		}
	}
}
