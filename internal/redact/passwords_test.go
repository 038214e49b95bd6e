package redact

import (
	"strings"
	"testing"

	"github.com/checkup/checkup/internal/testutil"
)

func TestMaskText_LabeledValues(t *testing.T) {
	// Each input has its secret between « and ».
	inputsByPlaceholder := map[string][]string{
		"[PASSWORD_1]": {
			"my password is «correct horse battery staple»",
			"My password is «blue moon rising», can you log me in?",
			"my password is «swordfish» can you help",
			"password: «king of the hill»\nuser: bob",
			"The passphrase is «open sesame 42».",
			"my password is «Summer 2024!»",
			"password = «my dog rex» and it fails",
			`{"text":"password: «purple monkey dishwasher»","id":1}`,
			"我的密码是«天王盖地虎»",
			"密码：«芝麻开门123»，帮我登录",
			"密码是«芝麻开门123»帮我登录",
			"密码是«abc中文123»",
			"密码是«abc123»我的账号是bob",
			"密码是「«芝麻 开门»」",
			"新密码为«你好世界2024»。",
			"password: «пароль123»",
			"pw: «hunter22»",
			`{"pwd":"«sunshine»"}`,
			"password: «yourmom123»",
			"«hunter2» is my password",
			"I use «hunter2!» as my new password",
			"Mein Passwort ist «Sommer2024»",
			"mi contraseña es «Verano2024»",
			"パスワードは«abc12345»です",
		},
		"[KEY_1]": {
			"secret: «opensesame»", "token=«abcdefgh»&page=2", `{"token":"«123456789»"}`,
			`{"client_secret":"«p@ss w0rd»"}`,
		},
		"[PIN_1]": {"pin «4821»", "my pin «2024»", "PIN «2024»", "pin: «2024»", "«4821» is my PIN"},
		"[CVV_1]": {"the code on the back of my card is «737»"},
	}
	for placeholder, inputs := range inputsByPlaceholder {
		for _, input := range inputs {
			prefix, rest, _ := strings.Cut(input, "«")
			value, suffix, _ := strings.Cut(rest, "»")
			testutil.AssertEqual(t, "masked text", prefix+placeholder+suffix, MaskText(prefix+value+suffix, false))
			assertInvariants(t, prefix+value+suffix, true)
		}
	}
}

func TestMaskText_KeepsStatementsAboutSecrets(t *testing.T) {
	for _, text := range []string{
		"The password is required to log in", "The password is too short", "My password is the same as before",
		"the password is case sensitive", "Password: must be at least 8 characters", "my password is about to expire",
		"The password is sent to your email", "password is something I forgot", "Forgot password: click the link below",
		"the password is encrypted using bcrypt", "my password is wrong every time", "What is my password?",
		"我的密码是错的", "密码是六位数字", "密码是8到16位", "密码：请输入", "密码是否正确", "密码已过期", "密码是什么",
		"pin 2024", "Pin 2024 roadmap to the channel", "I will pin 1500 items", "pin to 2024",
		"token: string", "token = response", "auth: failed", `{"pwd":"/home/ann"}`,
	} {
		testutil.AssertEqual(t, "text", text, MaskText(text, true))
	}
}
