package redact

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Word lists. Each word has a space on both sides.
const (
	// clauseWords start a new clause, so they end an unquoted password.
	clauseWords = " and but or so because since if when which that though although please pls can could would " +
		"thanks thank for with then why how what "
	// predicateWords start a statement about a password, so they do not start the password itself.
	predicateWords = " a an in at on of by to as from about under over after before between within without not no " +
		"never too very also only just still now already always often again more less most much quite rather way " +
		"being been be is are was were has have had do does did must should will may might cannot can't won't " +
		"isn't doesn't don't it it's its this these those your our their his her you we they there all any some " +
		"either neither both one case something nothing whatever like part used use enter type click go see try " +
		"choose create select contact check visit follow make keep reset change ask def return import "
	// descriptionWords are typical of a description of a password, but can also occur in a password.
	descriptionWords = " the my i me same as least character characters letter letters digit digits number numbers " +
		"symbol symbols word words name date birth birthday email e-mail link account user username default first " +
		"last minimum maximum length field error policy sensitive today yesterday login log sign time times day " +
		"days hours minutes enough anymore forgot "
)

const (
	maxPassphraseWords = 12
	// maxPasswordRunes is the maximum length of a password in a script without spaces. Longer text is treated as a
	// sentence.
	maxPasswordRunes = 24
)

// chineseDescriptionTerms occur in a question or statement about a password, and end a password.
var chineseDescriptionTerms = strings.Fields(
	"什么 什麼 多少 怎 哪 啥 否 错 錯 正确 正確 有效 无效 無效 过期 過期 位 个 個 字符 数字 數字 字母 请 請 不 没 沒 忘 密码 密碼 一样 一樣 " +
		"相同 必 需 由 用 安全 保护 保護 加密 默认 默認 初始 您 账 帐 帳 邮箱 手机 短信 登录 登錄 帮 幫 谢谢 謝謝 但 是 可以")

// containsWord reports whether list contains word, ignoring case.
func containsWord(list, word string) bool {
	return strings.Contains(list, " "+strings.ToLower(word)+" ")
}

// findPassphraseEnd returns the end offset of the unquoted words at start in text, or -1 if they are a statement about
// a password, such as "too short". The passphrase ends at the end of the clause.
func findPassphraseEnd(text string, start int) int {
	text = text[:min(len(text), start+maxValueBytes)]
	text = text[:start+len(trimToCell(text, start, text[start:]))]
	end := start
	wordCount := 0
	secretWordCount := 0
	for offset := start; ; offset = end + 1 {
		word := text[offset:findPasswordEnd(text, start, offset)]
		if isReference(word) || containsWord(clauseWords, word) || strings.ContainsAny(word, ":=(") ||
			peekByte(text, offset+len(word)) == ':' || word[0] == '#' || word == "|" {
			break
		}
		// Shorter words with these suffixes, such as "king", are not participles or adverbs.
		isInflected := len(word) > 3 && hasAnySuffixFold(word, "ed") ||
			len(word) > 6 && hasAnySuffixFold(word, "ing", "ly", "ble", "ive")
		isPredicate := containsWord(predicateWords, word)
		if wordCount == maxPassphraseWords || wordCount == 0 && (isInflected || isPredicate || !isLetter[word[0]]) {
			return -1
		}
		wordCount++
		if !isPredicate && !containsWord(nonPasswords, word) && !containsWord(descriptionWords, word) {
			secretWordCount++
		}
		end = offset + len(word)
		if peekByte(text, end) != ' ' {
			break
		}
	}
	if end-start < 4 || secretWordCount < min(wordCount, 2) || 2*secretWordCount < wordCount {
		return -1
	}
	return end
}

// findUnicodePasswordEnd returns the end of the unquoted password at start, or -1 unless it has non-Latin letters. If
// the password starts with ASCII, non-Latin letters after its last ASCII byte belong to the following text.
func findUnicodePasswordEnd(text string, start int) int {
	end := start
	asciiEnd := start
	isTerminatedByTerm := false
	for runeCount := 0; end < len(text) && !isTerminatedByTerm; runeCount++ {
		char, size := utf8.DecodeRuneInString(text[end:])
		isASCII := char < utf8.RuneSelf
		if isASCII && (!isPasswordByte[char] || strings.ContainsRune(",;:?()[]{}", char)) ||
			!isASCII && !unicode.IsLetter(char) && !unicode.IsMark(char) {
			break
		}
		if runeCount == maxPasswordRunes {
			return -1
		}
		if isTerminatedByTerm = hasAnyPrefix(text[end:], chineseDescriptionTerms...); !isTerminatedByTerm {
			end += size
		}
		if isASCII && char != '.' {
			asciiEnd = end
		}
	}
	// A quantity, as in 8到16位, describes a password.
	if hasAnyPrefix(text[end:], "位", "个", "個") {
		return -1
	}
	if peekByte(text, start) < utf8.RuneSelf || isTerminatedByTerm {
		end = asciiEnd
	}
	value := strings.TrimRight(text[start:end], ".吧啊哦呀")
	runeCount := utf8.RuneCountInString(value)
	if runeCount == len(value) || runeCount < 3 || hasAnySuffixFold(value, "的", "了", "吗", "嗎", "呢") {
		return -1
	}
	return start + len(value)
}

// findTypographicQuoteEnd returns the end of the text whose opening quote “ or 「 ends at start, or -1.
func findTypographicQuoteEnd(text string, start int) int {
	if !hasAnySuffixFold(text[:start], "“", "「") {
		return -1
	}
	rest := text[start:min(len(text), start+maxValueBytes)]
	length := strings.IndexAny(rest, "”」\"\n")
	if length < 0 || rest[length] < utf8.RuneSelf {
		return -1
	}
	return start + length
}

// findPrecedingValue returns the byte offsets in text of the word before a label at labelStart, as in "hunter2 is my
// password". start equals end if there is no such word.
func findPrecedingValue(text string, labelStart int) (start, end int) {
	prefix := strings.TrimSuffix(text[:labelStart], "new ")
	for _, phrase := range []string{" is my ", " as my ", " is the ", " as the ", " is your ", "是我的"} {
		if before, hasPhrase := strings.CutSuffix(prefix, phrase); hasPhrase {
			end = findRunStart(before, len(before), isQuote)
			limit := max(0, end-maxValueBytes)
			return limit + findRunStart(text[limit:], end-limit, isPasswordByte), end
		}
	}
	return 0, 0
}

var (
	// pinVerbPrefixes precede the verb "pin".
	pinVerbPrefixes = []string{"please", "to", "i", "we", "you", "will", "ll", "can", "should", "must", "let's", "not"}
	// pinContextWords indicate that a number such as 2024 after "pin" is a PIN.
	pinContextWords = []string{
		"my", "your", "his", "her", "new", "old", "card", "cvv", "atm", "sim", "account", "user", "login",
		"with", "enter",
	}
)

// matchPIN adds the number before or after the label "pin" at text[labelStart:labelEnd], unless the label is a verb.
func (s *search) matchPIN(labelStart, labelEnd int) {
	const minDigits, maxDigits, maxContextBytes = 4, 8, 48
	text := s.text
	start, end := findPrecedingValue(text, labelStart)
	if value := text[start:end]; len(value) >= minDigits && len(value) <= maxDigits && value == extractDigits(value) {
		s.addLabeledSpan(kindPIN, start, end, value)
	}
	object := strings.TrimPrefix(strings.TrimPrefix(text[labelEnd:], " to"), " ")
	if text[labelStart+1] == 'i' && isDigit[peekByte(object, 0)] && text[labelEnd] == ' ' {
		context := strings.ToLower(text[max(0, labelStart-maxContextBytes):labelStart])
		isYear := findRunEnd(object, 0, isDigit) == 4 && object[:4] >= "2000" && object[:4] < "2040"
		for _, word := range pinContextWords {
			isYear = isYear && !strings.Contains(context, word)
		}
		isVerb := isYear
		for _, word := range pinVerbPrefixes {
			isVerb = isVerb || hasWordSuffix(strings.TrimSuffix(context, " "), word)
		}
		if isVerb {
			return
		}
	}
	s.matchLabeledNumber(labelEnd, kindPIN, minDigits, maxDigits)
}
