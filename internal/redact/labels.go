package redact

import (
	"slices"
	"strings"
)

// A label is a word that identifies the value after it. It is in lower case and has at least three bytes.
type label struct {
	word string
	// matchValue adds the value after the label text[start:end], if there is one.
	matchValue func(s *search, start, end int)
}

func listLabels() []label {
	var labels []label
	addLabels := func(words string, matchValue func(s *search, start, end int)) {
		for word := range strings.SplitSeq(words, ",") {
			labels = append(labels, label{word: word, matchValue: matchValue})
		}
	}
	addNumberLabels := func(words, kind string, minDigits, maxDigits int) {
		addLabels(words, func(s *search, _, end int) { s.matchLabeledNumber(end, kind, minDigits, maxDigits) })
	}
	addLabels("password,passwd,passphrase,passcode,pass,pwd,psw,pswd,pgpassword,密码,密碼,口令,パスワード,비밀번호,"+
		"пароль,Пароль,passwort,kennwort,mot de passe,senha,contrase"+accentedLetter+"a", (*search).matchPassword)
	addLabels(`pw:,pw=,pw ,pw"`, func(s *search, start, end int) { s.matchPassword(start, end-1) })
	addLabels("token,secret,key,apikey,apitoken,accesskey,accesstoken,authtoken,secretkey,privatekey,accountkey,"+
		"credential,credentials,auth,authorization,bearer,signature,sig,sessionid,jsessionid,phpsessid,"+
		"密钥,秘钥,密鑰,令牌,私钥", (*search).matchLabeledKey)
	addLabels("cookie,cookies", (*search).matchCookies)
	addLabels("://", (*search).matchURLCredentials)
	addLabels("curl,mysql,mysqldump,sshpass", (*search).matchCommandPassword)
	addLabels("-----begin", (*search).matchPrivateKey)
	addLabels("iban", func(s *search, _, end int) { s.matchLabeledCode(end, kindIBAN, 15) })
	addLabels("passport,national id,身份证,身份證,证件号,护照", func(s *search, _, end int) {
		s.matchLabeledCode(end, kindID, 8)
	})
	addNumberLabels("card,pan,visa,mastercard,amex,卡号,卡號,银行卡,信用卡,储蓄卡", kindCard, 12, maxNumberDigits)
	addNumberLabels("cvv,cvc,csc,security code,security_code,securitycode,verification value,digits on the back,"+
		"code on the back,安全码,安全碼,后三位", kindCVV, 3, 4)
	addLabels("pin", (*search).matchPIN)
	addNumberLabels("otp,verification code,one-time code,验证码,驗證碼", kindPIN, 4, 8)
	addNumberLabels("ssn,social security,social_security,socialsecurity,my social,社保号,社会安全号", kindSSN, 9, 9)
	addNumberLabels("bank account,bank_account,routing,银行账号,银行账户", kindAccount, 8, maxNumberDigits)
	addNumberLabels("phone,telephone,telefon,telefonnummer,cellphone,mobile,cell,fax,whatsapp,call me,call us,"+
		"text me,reach me,contact number,my number,电话,電話,手机,手機,联系方式",
		kindPhone, minPhoneDigits, maxPhoneDigits)
	// A period after these abbreviations does not end a sentence.
	addLabels("tel,mob", func(s *search, _, end int) {
		if peekByte(s.text, end) == '.' {
			end++
		}
		s.matchLabeledNumber(end, kindPhone, minPhoneDigits, maxPhoneDigits)
	})
	return labels
}

// matchLabels calls matchValue for the first element of labels that occurs as a whole word at the offset start.
func (s *search) matchLabels(start int, labels []label) {
	if start < s.valueEnd || !isWordBoundary(s.text, start) && !isUpper[s.text[start]] {
		return
	}
	for _, entry := range labels {
		// The words in a placeholder are not labels.
		if hasWordPrefix(s.text[start:], entry.word) && !isPlaceholder(s.text[max(0, start-1):]) {
			entry.matchValue(s, start, start+len(entry.word))
			return
		}
	}
}

// A connection is the syntax that joins a label to its value.
type connection int

const (
	// byAdjacency means that only white space separates the label and the value, as in "PIN 1234".
	byAdjacency connection = iota
	// byVerb means that a verb joins the label and the value, as in "my PIN is 1234".
	byVerb
	// byAssignment means that a colon, an equals sign or the bar between two table cells joins the label and the value.
	byAssignment
)

var (
	// labelSuffixes may follow a label without changing its meaning.
	labelSuffixes = []string{
		"number", "numbers", "num", "no", "nr", "code", "value", "confirmation", "confirm", "base", "hash", "string",
		"again", "back", "号码", "號碼", "号", "號", "码",
	}
	verbs = []string{
		"is", "was", "'s", "are", "be", "to", "at", "on", "as", "now", "still", "just", "has", "been", "will",
		"should", "set", "reset", "changed", "就是", "是", "为", "為", "改成", "改为", "修改为", "设置为", "设为", "重置为", "已",
		"ist", "lautet", "es", "est", "は", "는",
	}
	isBlank      = newByteSet(" \t*")
	isQuote      = newByteSet("\"'`")
	isWordJoiner = newByteSet("_-")
)

// findPrefixWord returns the length of the first element of words that is a prefix of text, or 0.
func findPrefixWord(text string, words []string) int {
	for _, word := range words {
		if text != "" && text[0]|0x20 == word[0]|0x20 && hasWordPrefix(text, word) {
			return len(word)
		}
	}
	return 0
}

// findValue returns the start of the value, including any opening quote, of the label that ends at offset in text.
func findValue(text string, offset int) (start int, syntax connection) {
	const maxConnectionBytes = 80
	wholeText := text
	text = text[:min(len(text), offset+maxConnectionBytes)]
	// A label can be numbered, as in CVV2.
	if next := peekByte(text, offset); (next == '1' || next == '2') && !isAlphanumeric[peekByte(text, offset+1)] {
		offset++
	}
	for {
		wordStart := findRunEnd(text, findRunEnd(text, offset, isWordJoiner), isBlank)
		length := findPrefixWord(text[wordStart:], labelSuffixes)
		if length == 0 || isDigit[peekByte(text, wordStart+length)] && isLetter[text[wordStart]] {
			break
		}
		offset = wordStart + length
		if peekByte(text, offset) == '.' && length == len("no") {
			offset++
		}
	}
	// The closing quote of a key, or the end of an XML tag.
	quoteEnd := findRunEnd(text, offset, isBackslash)
	if next := peekByte(text, quoteEnd); isQuote[next] || next == ')' || next == ']' {
		operator := findRunEnd(text, quoteEnd+1, isBlank)
		if strings.HasPrefix(text[operator:], "]") {
			operator = findRunEnd(text, operator+1, isBlank)
		}
		if char := peekByte(text, operator); char == ':' || char == '=' || char == '|' || !isQuote[next] {
			offset = operator
		}
	} else if next == '>' && quoteEnd == offset {
		return offset + 1, byAssignment
	}
	offset = findRunEnd(text, offset, isBlank)
	if peekByte(text, offset) == '|' {
		if start := findCellValue(wholeText, offset); start >= 0 {
			return start, byAssignment
		}
	}
	offset = skipQualifier(text, offset)
	for {
		length := findPrefixWord(text[offset:], verbs)
		// A verb is followed by a space, unless it is Chinese.
		if length == 0 || text[offset] < 0x80 && !strings.ContainsRune(" :\n", rune(peekByte(text, offset+length))) {
			break
		}
		syntax = byVerb
		offset = findRunEnd(text, offset+length, isBlank)
	}
	switch peekByte(text, offset) {
	case ':', '=':
		offset++
		if next := peekByte(text, offset); next == '>' || next == '=' {
			offset++
		}
		offset = findRunEnd(text, offset, isBlank)
		if peekByte(text, offset) == '\n' {
			return findRunEnd(text, offset+1, isBlank), byAdjacency
		}
		return offset, byAssignment
	case '#', '-':
		if next := peekByte(text, offset+1); next == ' ' || isDigit[next] && text[offset] == '#' {
			offset = findRunEnd(text, offset+1, isBlank)
		}
	}
	return offset, syntax
}

var qualifierWords = []string{"for", "of", "on", "to", "i"}

// skipQualifier returns the offset in text of the verb after a phrase such as "for my account" at offset, or else
// offset.
func skipQualifier(text string, offset int) int {
	if findPrefixWord(text[offset:], qualifierWords) == 0 {
		return offset
	}
	for i := offset; i < len(text) && !strings.ContainsRune(",;!?\"\n", rune(text[i])); i++ {
		if strings.HasPrefix(text[i:], ". ") {
			break
		}
		if hasAnyPrefix(text[i:], " is ", " was ", " is:", ": ") {
			return findRunEnd(text, i, isBlank)
		}
	}
	return offset
}

// isPlaceholder reports whether text starts with a placeholder such as [CARD_1].
func isPlaceholder(text string) bool { return getPlaceholderLength(text) > 0 }

// getPlaceholderLength returns the length of the placeholder at the start of text, or 0.
func getPlaceholderLength(text string) int {
	if peekByte(text, 0) != '[' {
		return 0
	}
	kindEnd := findRunEnd(text, 1, isUpper)
	numberEnd := findRunEnd(text, kindEnd+1, isDigit)
	if peekByte(text, kindEnd) != '_' || peekByte(text, numberEnd) != ']' || !slices.Contains(kinds, text[1:kindEnd]) {
		return 0
	}
	return numberEnd + 1
}
