package latex

import (
	"testing"

	"github.com/checkup/checkup/internal/testutil"
)

func TestCleanMainFile_BoldMath(t *testing.T) {
	runCleanTests(t, newMainFileCleaner(Profile{UnicodeMath: true}), []cleanTest{
		{
			name:          "bold",
			input:         `\mathbf{x}\boldsymbol\alpha`,
			expected:      `\symbf{x}\symbf\alpha`,
			expectedNotes: "bold_math@1 bold_math@1",
		},
		{
			name:          "accent inside",
			input:         `\mathbf{\hat{x}}+\boldsymbol{\bar\mu}`,
			expected:      `\hat{x}+\bar\mu`,
			expectedNotes: "bold_accent@1",
		},
		{
			name:          "accent outside",
			input:         `\hat{\mathbf{x_{1}}}\vec{\mathbf v}\dot\mathbf{q}`,
			expected:      `\hat{x_{1}}\vec{v}\dot{q}`,
			expectedNotes: "bold_accent@1",
		},
		{
			name:          "accent with other content",
			input:         `\mathbf{\hat{x}+y}\hat{a\mathbf{b}}`,
			expected:      `\symbf{\hat{x}+y}\hat{a\symbf{b}}`,
			expectedNotes: "bold_math@1",
		},
		{
			name:          "required braces",
			input:         `x^\mathbf{\hat{a}}\mathbf{\hat\beta}y`,
			expected:      `x^{\hat{a}}{\hat\beta}y`,
			expectedNotes: "bold_accent@1",
		},
		{
			name:          "in a definition",
			input:         `\newcommand{\v}[1]{\bm{#1}}`,
			expected:      `\newcommand{\v}[1]{\symbf{#1}}`,
			expectedNotes: "bold_math@1",
		},
		newUnchangedTest("command as operand", `\let\mathbf\symbf\renewcommand{\boldsymbol}{}\def\bm{}\bm{x}`, ""),
		newUnchangedTest("other commands", "\\mathbfit{x}\\verb|\\mathbf| % \\mathbf{x}", ""),
	})
}

func TestCleanMainFile_UnicodeMathDetection(t *testing.T) {
	runCleanTests(t, newMainFileCleaner(Profile{}), []cleanTest{
		newUnchangedTest("without unicode-math", "% \\usepackage{unicode-math}\n\\mathbf{\\hat{x}}", ""),
		{
			name:          "unicode-math in package list",
			input:         `\usepackage[a]{b, unicode-math}\mathbf{x}`,
			expected:      `\usepackage[a]{b, unicode-math}\symbf{x}`,
			expectedNotes: "bold_math@1",
		},
	})

	file := cleanMainFile(Profile{}, `\mathbf{x}`, `\RequirePackage{unicode-math}`)
	testutil.AssertEqual(t, "text with unicode-math in another file", `\symbf{x}`, file.Text)
}

func TestCleanMainFile_TableItems(t *testing.T) {
	wrapInTable := func(body string) string { return "\\begin{kit}\n" + body + "\n\\end{kit}" }
	const nestedList = `A & \begin{itemize}\item b (c)\end{itemize} \\`
	runCleanTests(t, newMainFileCleaner(Profile{Tables: []string{"kit"}}), []cleanTest{
		{
			name:          "items",
			input:         wrapInTable("\\item Scope (X (mk 2)) % old\n\\item 示波器（甲）"),
			expected:      wrapInTable("Scope & X (mk 2) \\\\ % old\n示波器 & 甲 \\\\"),
			expectedNotes: "table_item@2 table_item@3",
		},
		{
			name:          "no parentheses",
			input:         wrapInTable(`\item Value \(x\)`),
			expected:      wrapInTable(`Value \(x\) & \\`),
			expectedNotes: "table_item@2",
		},
		{
			name:          "existing row terminator",
			input:         wrapInTable(`\item A (b) \\ \hline`),
			expected:      wrapInTable(`A & b \\ \hline`),
			expectedNotes: "table_item@2",
		},
		{
			name:          "before a row",
			input:         wrapInTable("\\item A (b)\nC & d \\\\"),
			expected:      wrapInTable("A & b \\\\\nC & d \\\\"),
			expectedNotes: "table_item@2",
		},
		{
			name:          "on two lines",
			input:         wrapInTable("\\item Long\nname (b)"),
			expected:      wrapInTable("Long\nname & b \\\\"),
			expectedNotes: "table_item@2",
		},
		{name: "a list in a cell", input: wrapInTable(nestedList), expected: wrapInTable(nestedList)},
		newUnchangedTest("another environment", `\begin{itemize}\item A (b)\end{itemize}`, ""),
	})
}

func TestCleanMainFile_ProfileVariables(t *testing.T) {
	profile, err := ParseProfile([]byte("variables: ['\\abstractEn', title]\ncopies: {authorEn: authorZh}"))
	testutil.RequireNoError(t, err)
	const preamble = "\\def\\authorZh{王}\\newcommand*{\\title}{T} % \\def\\abstractEn{}\n"
	runCleanTests(t, newMainFileCleaner(profile), []cleanTest{
		{
			name:  "defaults",
			input: preamble + `\begin{document}\end{document}`,
			expected: preamble + `\providecommand{\abstractEn}{}\providecommand{\authorEn}{\authorZh}` +
				`\begin{document}\end{document}`,
			expectedNotes: "variable@2 variable@2",
		},
	})
}

func TestCleanMainFile_Minted(t *testing.T) {
	runCleanTests(t, newMainFileCleaner(Profile{}), []cleanTest{
		{
			name:          "package",
			input:         `\usepackage[cache=false]{minted}\setminted[c]{a}`,
			expected:      `\usepackage{listings}` + listingsSetup + "{}",
			expectedNotes: "minted@1",
		},
		{
			name:          "block",
			input:         "\\begin{minted}[a,\nb]{Python}\n\\write18{%\n\\end{minted}",
			expected:      "\\begin{lstlisting}[language={Python}%\n]\n\\write18{%\n\\end{lstlisting}",
			expectedNotes: "minted@1",
		},
		{
			name:          "unknown language",
			input:         `\inputminted{zig}{a.zig}`,
			expected:      `\lstinputlisting[language={}]{a.zig}`,
			expectedNotes: "minted@1",
		},
		{name: "inline", input: `\mintinline{go}{a|{%}}`, expected: `\lstinline!a|{%}!`, expectedNotes: "minted@1"},
	})
}

func TestCleanMainFile_Preface(t *testing.T) {
	runCleanTests(t, newMainFileCleaner(Profile{}), []cleanTest{
		{
			name:          "prose",
			input:         "Here it is:\n\\documentclass{a}\n{",
			expected:      "\\documentclass{a}\n{",
			expectedNotes: "preface@1 braces@3?",
		},
		newUnchangedTest("comments and commands",
			"% !TeX program = xelatex\n\\RequirePackage{a}\\documentclass{a}", ""),
	})
}

func TestReplaceFonts(t *testing.T) {
	replaceFonts := func(text string) (string, []Note) {
		file := File{Text: text}.ReplaceFonts([]string{"Lost Sans", "lost-regular"})
		return file.Text, file.Notes
	}
	runCleanTests(t, replaceFonts, []cleanTest{
		{
			name:          "main font",
			input:         `\setmainfont[Scale=2]{Lost Sans}\setmonofont{Here}`,
			expected:      `\setmainfont` + romanFont.arguments + `\setmonofont{Here}`,
			expectedNotes: "font@1",
		},
		{
			name:          "font family",
			input:         "\n\\newfontfamily\\x{lost}[UprightFont=*-regular]",
			expected:      "\n\\newfontfamily\\x" + romanFont.arguments,
			expectedNotes: "font@2",
		},
		{
			name:          "Chinese font",
			input:         `\setCJKfamilyfont{song}{Lost Sans}`,
			expected:      `\setCJKfamilyfont{song}` + songFont.arguments,
			expectedNotes: "font@1",
		},
		newUnchangedTest("comment", `% \setmainfont{Lost Sans}`, ""),
	})
}

func TestParseProfile_InvalidProfile(t *testing.T) {
	for source, expected := range map[string]string{
		"tabels: [a]":                      "line 1: field tabels not found",
		"variables: ['a}{']":               "invalid command name",
		"copies: {a: b, b: c}":             "itself a copy",
		"copies: {abstractEn: abstractZh}": "list abstractEn under variables",
	} {
		t.Run(source, func(t *testing.T) {
			_, err := ParseProfile([]byte(source))
			testutil.RequireErrorContains(t, err, expected)
		})
	}
}
