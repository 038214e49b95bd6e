package tex

import (
	"path"
	"regexp"
	"strings"

	"github.com/checkup/checkup/internal/text"
)

const loadPackageAction = "Correct its spelling, or load the package that defines it."

// errorRules map common TeX errors to the Message and Action of a Finding, in which $1 and $2 are the groups of
// pattern. The first matching rule applies.
var errorRules = []struct {
	pattern             *regexp.Regexp
	message             string
	action              string
	isMissingDependency bool
}{
	{
		pattern: regexp.MustCompile(`^Undefined control sequence.*?(\\[^\\ ]*) *$`),
		message: "The command $1 is not defined.",
		action:  loadPackageAction,
	},
	{
		pattern: regexp.MustCompile(`Environment (\S+) undefined`),
		message: "The environment $1 is not defined.",
		action:  loadPackageAction,
	},
	{
		pattern: regexp.MustCompile("File `(.+\\.(?:sty|cls|bst))' not found"),
		message: "The package, class or style $1 is not installed.",
		action:  "Install it with TeX's or the system's package manager, or put it beside the document.",

		isMissingDependency: true,
	},
	{
		pattern: regexp.MustCompile("(?:File|find file) `(.+)'"),
		message: "The file $1 is not in the document's directory.",
		action:  "Put it in or below that directory, and reference it by a relative path.",
	},
	{
		pattern: regexp.MustCompile(`^Unable to load picture or PDF file '(.+)'`),
		message: "The figure $1 cannot be read.",
		action:  "Save it again as PDF, PNG or JPEG.",
	},
	{
		pattern: missingFontPattern,
		message: "The font $1 is not installed.",
		action:  "Install it, or use another font.",

		isMissingDependency: true,
	},
	{
		pattern: regexp.MustCompile(`^Missing \$ inserted`),
		message: "Math is used outside math mode, or math mode is never closed.",
		action:  `Put it between $$ signs, or write \_ for a literal underscore.`,
	},
	{
		pattern: regexp.MustCompile(`^Misplaced alignment tab`),
		message: "An & is used outside a table.",
		action:  `Write \& for a literal ampersand.`,
	},
	{
		pattern: regexp.MustCompile(`^Extra alignment tab`),
		message: "A row has more cells than its table has columns.",
		action:  `Remove an &, end the row with \\, or add a column.`,
	},
	{
		pattern: regexp.MustCompile(`macro parameter character|^Illegal parameter number`),
		message: "A # is used where no macro parameter is defined.",
		action:  `Write \# for a literal number sign.`,
	},
	{
		pattern: regexp.MustCompile(`^Too many \}|^Extra \}|has an extra \}`),
		message: "A closing brace has no opening brace.",
		action:  "Remove it, or add the opening brace.",
	},
	{
		pattern: regexp.MustCompile(`^Missing \} inserted`),
		message: "A brace is never closed.",
		action:  "Add the missing brace, in this line or an earlier one.",
	},
	{
		pattern: regexp.MustCompile(`^(?:File ended while scanning \w+ of|Paragraph ended before) (\S+?)\.?(?: |$)`),
		message: "The argument or definition of $1 is never closed.",
		action:  "Add the missing brace, and check that no % comments it out.",
	},
	{
		pattern: regexp.MustCompile(`(\\begin\{.*\})(?: on input line \d+)? ended by (\\end\{.*\})`),
		message: "$1 is closed by $2.",
		action:  `Give each \begin its own \end.`,
	},
	{
		pattern: regexp.MustCompile(`Lonely \\item`),
		message: `An \item is used outside a list.`,
		action:  "Put it in an itemize environment, or name its table in a profile.",
	},
	{
		pattern: regexp.MustCompile(`perhaps a missing \\item`),
		message: `A list lacks its first \item, or an \item is used in a table.`,
		action:  `Start the list with \item, or name the table in a profile.`,
	},
	{
		pattern: regexp.MustCompile(`Missing \\begin\{document\}`),
		message: `There is text before \begin{document}.`,
		action:  "Move it into the document, or remove it.",
	},
	{
		pattern: regexp.MustCompile(`no legal \\end found`),
		message: `The text ends before \end{document}.`,
		action:  "Check whether the file was truncated, and complete it.",
	},
	{
		pattern: regexp.MustCompile(`^Double (superscript|subscript)`),
		message: "One symbol has a second $1.",
		action:  "Group the first one in braces.",
	},
	{
		pattern: regexp.MustCompile(`Command (\S+) already defined`),
		message: "The command $1 is defined twice.",
		action:  `Remove one definition, or use \renewcommand.`,
	},
	{
		pattern: regexp.MustCompile("^I can't write on file `(.+)'"),
		message: "The document may not write the file $1.",
		action:  "Remove the command that writes it.",
	},
	{
		pattern: regexp.MustCompile(`^TeX capacity exceeded`),
		message: "TeX ran out of memory, most likely in a recursive command.",
		action:  "Check the definitions of the commands on this line.",
	},
}

// convertLogError returns the finding for texError. If no rule in errorRules matches, the finding quotes TeX's message.
func convertLogError(texError logError) Finding {
	const maxMessageRunes = 300
	finding := Finding{
		Kind:    KindError,
		File:    texError.file,
		Line:    texError.line,
		Message: "TeX error: " + text.TruncateRunes(strings.TrimRight(texError.message, ". "), maxMessageRunes) + ".",
		Action:  "Correct this line, or the one before it.",
		Log:     texError.message,
	}
	if texError.sourceLine != "" {
		finding.Log += "\nat: " + texError.sourceLine
	}
	// Only the files of the TeX distribution have absolute paths.
	if path.IsAbs(texError.file) {
		finding.File = path.Base(texError.file)
		finding.Action = "Check how the document loads and uses this package."
	}
	subject := texError.message
	// TeX prints the name of an undefined command at the end of the next line.
	if strings.HasPrefix(subject, "Undefined control sequence") {
		subject += " " + texError.firstContextLine
	}
	for _, rule := range errorRules {
		if match := rule.pattern.FindStringSubmatchIndex(subject); match != nil {
			finding.Message = string(rule.pattern.ExpandString(nil, rule.message, subject, match))
			finding.Action = string(rule.pattern.ExpandString(nil, rule.action, subject, match))
			finding.IsMissingDependency = rule.isMissingDependency
			break
		}
	}
	return finding
}
