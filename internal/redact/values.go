package redact

import (
	"slices"
	"strings"
)

// maxValueBytes is the maximum number of bytes that are inspected to determine whether a value is a secret.
const maxValueBytes = 256

var (
	isPasswordByte = newByteSet(digits + letters + accentedLetter + "!#$%&()*+-./:=?@[]^_{|}~,;")
	isSecretByte   = newByteSet(digits + letters + "_-.+/=~%:|!$*@#^")
	isCookieByte   = newByteSet(digits + letters + "_-.+/=~%:|!$*@#^&")
	isUserInfoByte = newByteSet(digits + letters + accentedLetter + "!#$%&()*+-.:=?@[]^_~,;")
	isNameByte     = newByteSet(letters + "_-.")
)

// addLabeledSpan adds s.text[start:end] as a secret with kind and value that is identified only by its context, unless
// it is already masked.
func (s *search) addLabeledSpan(kind string, start, end int, value string) {
	if isPlaceholder(s.text[start:]) {
		return
	}
	s.spans = append(s.spans, span{start: start, end: end, secret: secret{kind: kind, value: value}, isLabeled: true})
	s.valueEnd = max(s.valueEnd, end)
}

// skipOpeningQuote returns the offset after the quote at offset in text, which may be escaped, or else offset.
func skipOpeningQuote(text string, offset int) int {
	if quote := findRunEnd(text, offset, isBackslash); isQuote[peekByte(text, quote)] {
		return quote + 1
	}
	if hasAnyPrefix(text[offset:], "“", "「") {
		return offset + len("“")
	}
	return offset
}

// findClosingQuote returns the end of the string whose opening quote is text[quoteStart:start], or -1 if it does not
// end in its line. In nested JSON, the closing quote is escaped like the opening quote.
func findClosingQuote(text string, quoteStart, start int) int {
	escapeCount := start - quoteStart - 1
	quote := text[start-1]
	for i := start; i < min(len(text), start+maxValueBytes) && text[i] != '\n'; i++ {
		backslashCount := findRunEnd(text, i, isBackslash) - i
		i += backslashCount
		switch char := peekByte(text, i); {
		case char == quote && backslashCount%(2*escapeCount+2) == escapeCount:
			return i - escapeCount
		case char == '"' && (quote != '"' || backslashCount%(escapeCount+1) != escapeCount):
			return -1 // the end of the enclosing string
		}
	}
	return -1
}

// matchLabeledNumber adds the number of minDigits to maxDigits digits after the label that ends at labelEnd, as a
// secret of kind.
func (s *search) matchLabeledNumber(labelEnd int, kind string, minDigits, maxDigits int) {
	if kind == kindPhone && !s.includePersonal {
		return
	}
	text := s.text
	start, _ := findValue(text, labelEnd)
	start = skipOpeningQuote(text, start)
	digitStart := start
	if first := peekByte(text, start); kind == kindPhone && (first == '(' || first == '+') {
		digitStart++
	}
	if !isDigit[peekByte(text, digitStart)] {
		return
	}
	var groups digitGroups
	groups.readGroups(text, digitStart)
	end := 0
	digitCount := 0
	for index := range groups.count {
		// A short code ends when it has minDigits digits and the next group has several digits. A card number ends at
		// the length for which its checksum is valid.
		isComplete := maxDigits < minNumberDigits+1 && digitCount >= minDigits && groups.getSize(index) > 1 ||
			kind == kindCard && digitCount >= 13 && isCardNumber(extractDigits(text[start:end])) ||
			kind == kindCard && digitCount >= 16 && groups.getSize(index) < 3
		isSeparated := index > 0 && strings.Trim(groups.getSeparator(text, index), " -.()") != ""
		// A slash may follow the area code of a number that starts with a trunk prefix or a country code.
		if isSeparated && kind == kindPhone && digitCount < minPhoneDigits && groups.getSize(index) >= 3 {
			hasPrefix := text[digitStart] == '0' || text[start] == '+'
			isSeparated = !hasPrefix || strings.Trim(groups.getSeparator(text, index), " )") != "/" ||
				strings.Contains(text[start:end], "/")
		}
		if isComplete || isSeparated || digitCount+groups.getSize(index) > maxDigits {
			break
		}
		digitCount += groups.getSize(index)
		end = groups.ends[index]
	}
	isDate := groups.hasLayout(4, 2, 2) && text[digitStart+4] == '-'
	isDecimal := groups.count == 2 && groups.getSeparator(text, 1) == "."
	if digitCount < minDigits || isLetter[peekByte(text, end)] || isDate || isDecimal && end == groups.ends[1] {
		return
	}
	if text[start] == '(' && !strings.Contains(text[start:end], ")") {
		start++
	}
	value := extractDigits(text[start:end])
	if kind == kindPhone {
		value = normalizePhoneNumber(value)
	}
	s.addLabeledSpan(kind, start, end, value)
}

// matchLabeledCode adds the code of at least minLength letters and digits after the label that ends at labelEnd, as a
// secret of kind. The code may be written in groups, each of which has a digit or only capital letters.
func (s *search) matchLabeledCode(labelEnd int, kind string, minLength int) {
	const maxLength = 34
	text := s.text
	start, _ := findValue(text, labelEnd)
	start = skipOpeningQuote(text, start)
	code := ""
	end := start
	for offset := start; len(code) < maxLength; offset = end + 1 {
		group := text[min(len(text), offset):findRunEnd(text, min(len(text), offset), isAlphanumeric)]
		if !strings.ContainsAny(group, digits) && (len(group) != 4 || group != strings.ToUpper(group)) {
			break
		}
		code += strings.ToUpper(group)
		end = offset + len(group)
		if next := peekByte(text, end); next != ' ' && next != '-' {
			break
		}
	}
	if len(code) >= minLength && len(extractDigits(code)) >= 6 {
		s.addLabeledSpan(kind, start, end, code)
	}
}

// isReference reports whether value is a variable, a template or a masked value instead of a secret.
func isReference(value string) bool {
	lowerValue := strings.ToLower(value)
	return value == "" || strings.Trim(value, "*xX.-") == "" ||
		value[0] == '$' && !strings.ContainsAny(value, digits) ||
		hasAnyPrefix(lowerValue, "${", "$(", "{", "<", "[", "%s", "%(", "os.", "process.env", "self.") ||
		hasWordPrefix(value, "your") || hasAnyPrefix(lowerValue, "yourpass", "yourapi", "yourtoken", "yoursecret") ||
		strings.Contains(lowerValue, "redacted")
}

// nonPasswords are words that follow "password:" or "password is" without being a password.
const nonPasswords = " true false null none nil undefined str string bytes text varchar optional any yes no not " +
	"password passwd pwd pass required missing empty blank invalid incorrect wrong correct valid expired weak strong " +
	"changed reset updated set unchanged locked lost forgotten secure insecure safe private hidden encrypted hashed " +
	"saved stored sent needed necessary mandatory unknown different same long short ok okay fine good bad right " +
	"working broken compromised stolen leaked old new what where here there it that this gone ready active enabled " +
	"disabled temporary confidential important case-sensitive simple easy visible unavailable available "

// matchPassword adds the password after the label text[labelStart:labelEnd].
func (s *search) matchPassword(labelStart, labelEnd int) {
	text := s.text
	if start, end := findPrecedingValue(text, labelStart); end-start >= 6 && labelEnd-labelStart > len("pass") {
		if value := text[start:end]; isDistinctive(value) && !isReference(value) && !isExpression(value) {
			s.addLabeledSpan(kindPassword, start, end, value)
		}
	}
	quoteStart, syntax := findValue(text, labelEnd)
	// The labels "pass" and "pwd" are ambiguous, because they do not always denote a password.
	isAmbiguous := labelEnd-labelStart <= len("pass")
	if isAmbiguous && (syntax == byAdjacency || syntax == byVerb && labelEnd-labelStart == len("pass")) {
		return
	}
	start := skipOpeningQuote(text, quoteStart)
	end := findTypographicQuoteEnd(text, start)
	// The quote that ends a JSON string is followed by punctuation.
	isStringEnd := strings.ContainsRune(",:}] \n", rune(peekByte(text, start)))
	if start > quoteStart && isQuote[text[start-1]] && quoteStart > labelEnd && !isStringEnd {
		end = findClosingQuote(text, quoteStart, start)
	}
	isQuoted := end >= 0
	// Other verbs, as in "send the password to me", are followed by ordinary words.
	isStated := syntax == byAssignment || syntax == byVerb &&
		hasAnySuffixFold(strings.TrimRight(text[:quoteStart], " "), "is", "ist", "是", "为", "為", "成")
	if !isQuoted {
		end = findPasswordEnd(text, labelStart, start)
		if isStated && !isAmbiguous && s.matchPasswordWords(start, end) {
			return
		}
	}
	value := text[start:end]
	if isReference(value) || containsWord(nonPasswords, value) {
		return
	}
	var isPassword bool
	switch {
	case isAmbiguous:
		isLiteral := isQuoted && !hasPrefixFold(text[labelStart:], "pass") && !strings.ContainsAny(value, `/\`)
		isPassword = len(value) >= 6 && value[0] != '/' && (isLiteral || isDistinctive(value)) &&
			!isExpression(value) && !strings.Contains(value, " ")
	case isQuoted:
		// A quoted sentence is a description or an error message.
		isSentence := strings.Contains(value, " ") && strings.Contains(strings.ToLower(value), "password")
		isPassword = !isSentence && (syntax != byAdjacency || isDistinctive(value))
	case syntax != byVerb && isExpression(value), strings.Contains(value, "://"):
	case isDistinctive(value):
		isOption := strings.HasSuffix(text[:labelStart], "--")
		isPassword = len(value) >= 6 && (syntax != byAdjacency || isAlphanumeric[value[0]] || isOption) ||
			len(value) >= 4 && syntax != byAdjacency && !strings.Contains(value, "-")
	default:
		// An alphabetic word is a password only if it ends the statement, and is not a participle or an adverb.
		isLast := !isLetter[peekByte(text, findRunEnd(text, end, isBlank))] || hasPrefixFold(text[end:], " and ")
		isInflected := syntax == byVerb && hasAnySuffixFold(value, "ed", "ing", "ly", "ble", "ive")
		isPassword = len(value) >= 4 && isStated && !isInflected && (isLast || text[start-1] == '=')
	}
	if isPassword {
		s.addLabeledSpan(kindPassword, start, end, value)
	}
}

// matchPasswordWords adds the unquoted password at start if it has several words or letters outside the Latin script,
// and reports whether it did. wordEnd is the end of the ASCII word at start.
func (s *search) matchPasswordWords(start, wordEnd int) bool {
	text := s.text
	word := text[start:wordEnd]
	end := findUnicodePasswordEnd(text, start)
	// A value directly after an equals sign, as in a URL or a command, has no spaces.
	if end < 0 && peekByte(text, wordEnd) == ' ' && text[start-1] != '=' && !isExpression(word) &&
		(len(word) < 4 || !isDistinctive(word) || isCellStart(text, start)) {
		end = findPassphraseEnd(text, start)
	}
	if end >= 0 {
		s.addLabeledSpan(kindPassword, start, end, text[start:end])
	}
	return end >= 0
}

// findPasswordEnd returns the end offset of the unquoted password at start in text, without the punctuation that
// follows it. labelStart is the offset of the password's label.
func findPasswordEnd(text string, labelStart, start int) int {
	text = text[:min(len(text), start+maxValueBytes)]
	end := findSecretEnd(text, start, isPasswordByte)
	// These bytes end the password only if they start a tag or end a string.
	for end > start && strings.IndexByte("<>'", peekByte(text, end)) >= 0 && isAlphanumeric[peekByte(text, end+1)] &&
		peekByte(text, findRunEnd(text, end+1, isLetter)) != '>' {
		end = findRunEnd(text, end+1, isPasswordByte)
	}
	value := trimToCell(text, start, text[start:end])
	if peekByte(text, start-1) == '=' {
		// The next parameter of a URL or a connection string.
		for i := range len(value) {
			isSeparator := value[i] == '&' || value[i] == ';' || value[i] == ','
			if isSeparator && (peekByte(value, findRunEnd(value, i+1, isKeyByte)) == '=' ||
				value[i] == ';' && peekByte(text, labelStart-1) == ';') {
				value = value[:i]
				break
			}
		}
	}
	end = start + len(strings.TrimRight(value, ".,;:?)]}"))
	if peekByte(text, end) == ')' && strings.Contains(text[start:end], "(") {
		end++
	}
	return end
}

// isDistinctive reports whether value has a digit, a symbol or an inner capital letter, unlike an ordinary word.
func isDistinctive(value string) bool {
	word := strings.TrimRight(value, "!*")
	hasInnerCapital := word != "" && word[1:] != strings.ToLower(word[1:]) && word != strings.ToUpper(word)
	return hasInnerCapital && !strings.Contains(word, accentedLetter) ||
		strings.ContainsAny(word, digits+"!#$%&*+=?@^~_")
}

// isExpression reports whether the unquoted value is source code or a URL, such as getpass() or user.password.
func isExpression(value string) bool {
	nameEnd := findRunEnd(value, 0, isNameByte)
	name := strings.ToLower(value[:nameEnd])
	if next := peekByte(value, nameEnd); next == '(' || next == '[' || strings.HasPrefix(value[nameEnd:], "://") {
		return true
	}
	return nameEnd == len(value) && (strings.Contains(name, ".") || strings.Contains(name, "pass") ||
		strings.Contains(name, "pwd"))
}

var (
	authorizationSchemes = []string{"bearer", "basic", "token", "bot", "apikey", "negotiate", "ntlm"}
	// keyQualifiers are the words that make "key" the label of a secret.
	keyQualifiers = []string{
		"api", "secret", "access", "private", "account", "app", "auth", "client", "master", "license", "signing",
		"encryption", "subscription", "service", "admin", "session", "consumer", "shared", "my",
	}
	// cursorQualifiers are the words that make "token" the label of a value that is not secret.
	cursorQualifiers = []string{"page", "next", "continuation", "pagination", "sync", "eos", "bos", "pad", "stop"}
)

// matchLabeledKey adds the key or token after the label text[labelStart:labelEnd].
func (s *search) matchLabeledKey(labelStart, labelEnd int) {
	text := s.text
	quoteStart, syntax := findValue(text, labelEnd)
	start := skipOpeningQuote(text, quoteStart)
	word := strings.ToLower(text[labelStart:labelEnd])
	// A quoted secret may contain any character.
	if word == "secret" && syntax == byAssignment && start > quoteStart && isAlphanumeric[peekByte(text, start)] {
		end := findClosingQuote(text, quoteStart, start)
		if isQuote[text[start-1]] && end-start >= 6 && !isReference(text[start:end]) &&
			!containsWord(nonPasswords, text[start:end]) {
			s.addLabeledSpan(kindKey, start, end, text[start:end])
			return
		}
	}
	hasScheme := false
	if length := findPrefixWord(text[start:], authorizationSchemes); length > 0 && peekByte(text, start+length) == ' ' {
		start += length + 1
		hasScheme = true
	}
	end := findSecretEnd(text[:min(len(text), start+maxValueBytes)], start, isSecretByte)
	value := strings.TrimRight(text[start:end], ".:!*")
	if len(value) < 6 || start == labelEnd && text[labelStart] < 0x80 || !isAlphanumeric[value[0]] && len(value) < 24 ||
		isReference(value) || isExpression(value) && (len(value) < 32 || strings.Contains(value, "://")) {
		return
	}
	prefix := text[:labelStart]
	if last := peekByte(text, labelStart-1); last == ' ' || isWordJoiner[last] {
		prefix = text[:labelStart-1]
	}
	hasQualifier := func(words []string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return hasWordSuffix(prefix, word) })
	}
	isRandom := hasRandomSegment(value)
	var isKey bool
	switch {
	case word == "token" && hasQualifier(cursorQualifiers):
	case word == "key" && !hasQualifier(keyQualifiers), word == "sig", word == "signature":
		// These words label a secret only in a URL or an environment variable.
		isVariable := strings.HasSuffix(text[:labelEnd], "_KEY")
		isKey = isRandom && len(value) >= 16 && (text[labelEnd] == '=' || isVariable && syntax == byAssignment)
	case syntax == byAssignment || hasScheme:
		hasDigitAndLetter := strings.ContainsAny(value, digits) && strings.ContainsAny(value, letters)
		// A short word or a number is a secret only if it is the entire value of a token, secret or key. After " = ", a
		// word is a variable name.
		isWholeValue := hasAnySuffixFold(word, "token", "secret", "key") && !strings.HasSuffix(text[:start], "= ") &&
			(text[start-1] == '=' || !isLetter[peekByte(text, findRunEnd(text, end, isBlank))])
		isNumber := isWholeValue && findRunEnd(value, 0, isDigit) == len(value)
		// An alphabetic value is not a secret if it is an identifier such as accessToken.
		isLiteral := len(value) >= 12 || isWholeValue && !containsWord(nonPasswords, value)
		isName := findRunEnd(value, 0, isLetter) < len(value) || hasAnySuffixFold(value, "token", "key", "tion", "s")
		isKey = isRandom || hasDigitAndLetter || isNumber || isLiteral && !isName
	case syntax == byVerb || word == "bearer":
		isKey = isRandom || len(value) >= 12 && strings.ContainsAny(value, digits)
	default:
		isKey = isRandom && len(value) >= 16 && !isWordJoiner[text[labelEnd]] && text[labelEnd] != '/'
	}
	if isKey {
		value = text[start:findSecretEnd(text, start, isSecretByte)]
		end = start + len(strings.TrimRight(value, ".:*"))
		s.addLabeledSpan(kindKey, start, end, text[start:end])
	}
}

var cookieAttributes = []string{"path", "domain", "expires", "max-age", "samesite", "priority"}

// matchCookies adds the values of the name=value pairs after the label s.text[labelStart:labelEnd], such as "Cookie:",
// or the label's only value.
func (s *search) matchCookies(labelStart, labelEnd int) {
	text := s.text
	offset, _ := findValue(text, labelEnd)
	offset = skipOpeningQuote(text, offset)
	for pairCount := 0; ; pairCount++ {
		nameEnd := findRunEnd(text, offset, isDottedKeyByte)
		start := nameEnd + 1
		if nameEnd == offset || peekByte(text, nameEnd) != '=' || peekByte(text, start) == '=' {
			if pairCount == 0 {
				s.matchLabeledKey(labelStart, labelEnd)
			}
			return
		}
		if quote := skipOpeningQuote(text, start); isCookieByte[peekByte(text, quote)] && peekByte(text, quote) != ':' {
			start = quote
		}
		end := max(findRunEnd(text, start, isCookieByte), start+getPlaceholderLength(text[start:]))
		if end > start && !slices.Contains(cookieAttributes, strings.ToLower(text[offset:nameEnd])) {
			s.addLabeledSpan(kindCookie, start, end, text[start:end])
		}
		if start > nameEnd+1 {
			end = skipOpeningQuote(text, end)
		}
		if peekByte(text, end) != ';' {
			return
		}
		offset = findRunEnd(text, end+1, isBlank)
	}
}

// matchURLCredentials adds the password, or a token used as the user name, of the URL whose authority is at start.
func (s *search) matchURLCredentials(_, start int) {
	text := s.text[:min(len(s.text), start+8*maxValueBytes)]
	end := findRunEnd(text, start, isUserInfoByte)
	host, port, hasColon := strings.Cut(text[start:end], ":")
	// A password may contain a slash, so the authority continues unless it has a port.
	if hasColon && peekByte(text, end) == '/' && !strings.Contains(host+port, "@") && extractDigits(port) != port {
		for peekByte(text, end) == '/' && peekByte(text, end+1) != '/' {
			end = findRunEnd(text, end+1, isUserInfoByte)
		}
	}
	userInfo, _, hasUserInfo := strings.CutLast(text[start:end], "@")
	user, password, hasPassword := strings.Cut(userInfo, ":")
	switch {
	case !hasUserInfo || strings.ContainsAny(user, "?#"):
	case len(user) >= 16 && hasRandomSegment(user) && !strings.Contains(user, "@"):
		s.addLabeledSpan(kindKey, start, start+len(userInfo), userInfo)
	case hasPassword && !isReference(password):
		s.addLabeledSpan(kindPassword, start+len(user)+1, start+len(userInfo), password)
	}
}

// matchCommandPassword adds the password in the options of the command text[labelStart:labelEnd], such as
// "curl -u user:password" or "mysql -ppassword".
func (s *search) matchCommandPassword(labelStart, labelEnd int) {
	text := s.text[:min(len(s.text), labelEnd+maxValueBytes)]
	line, _, _ := strings.Cut(text[labelEnd:], "\n")
	isCurl := text[labelStart:labelEnd] == "curl"
	options := []string{" -p"}
	if isCurl {
		options = []string{" -u ", " --user "}
	} else if text[labelStart:labelEnd] == "sshpass" {
		options = []string{" -p ", " -p"}
	}
	for _, option := range options {
		index := strings.Index(line, option)
		if index < 0 {
			continue
		}
		start := skipOpeningQuote(text, labelEnd+index+len(option))
		end := findRunEnd(text, start, isSecretByte)
		if isCurl {
			_, password, _ := strings.Cut(text[start:end], ":")
			start = end - len(password)
		}
		if value := text[start:end]; !isReference(value) {
			password := secret{kind: kindPassword, value: value}
			s.spans = append(s.spans, span{start: start, end: end, secret: password, isLabeled: true})
		}
		return
	}
}
