package latex

import "testing"

func TestCleanFragment_Fences(t *testing.T) {
	const backticks = "```"
	runCleanTests(t, CleanFragment, []cleanTest{
		{
			name:          "fence",
			input:         backticks + "latex\n\\section{A}\n" + backticks + "\n",
			expected:      `\section{A}`,
			expectedNotes: "fence@1",
		},
		{
			name:          "fence with CRLF",
			input:         backticks + "LaTeX\r\nText\r\n" + backticks + "\r\n",
			expected:      "Text",
			expectedNotes: "fence@1",
		},
		{name: "unclosed fence", input: backticks + "\nText", expected: "Text", expectedNotes: "fence@1"},
		{
			name:          "fence within prose",
			input:         "Sure, 100% done:\n\n" + backticks + "tex\nText\n" + backticks + "\nEnjoy!",
			expected:      "Text",
			expectedNotes: "fence@3",
		},
		{
			name:          "fence within LaTeX",
			input:         "\\section{A}\n" + backticks + "latex\n$x$\n" + backticks + "\nB",
			expected:      "\\section{A}\n\n$x$\n\nB",
			expectedNotes: "fence@2 fence@4",
		},
		{
			name:          "code within a fence",
			input:         backticks + "latex\nA\n" + backticks + "python\nx_1 = {\n" + backticks + "\nB\n" + backticks,
			expected:      "A\n\\begin{verbatim}\nx_1 = {\n\\end{verbatim}\nB",
			expectedNotes: "fence@1 fence@3",
		},
		newUnchangedTest("fence in verbatim", "\\begin{verbatim}\n"+backticks+"\n\\end{verbatim}", ""),
		newUnchangedTest("nested quotes", backticks+"Hi,' he said''", ""),
	})
}

func TestCleanFragment_WholeDocument(t *testing.T) {
	runCleanTests(t, CleanFragment, []cleanTest{
		{
			name: "whole document",
			input: "\\documentclass{article}\n\\titleformat{\\section}{}\n\\begin{document}\n" +
				"\\maketitle\n\\section*{A}\nText\n\\end{document}\nBye",
			expected:      "\\section*{A}\nText",
			expectedNotes: "whole_document@5",
		},
		{
			name:          "document without begin",
			input:         "\\documentclass{article}\n\\section{A}\n\\end{document}",
			expected:      `\section{A}`,
			expectedNotes: "whole_document@2",
		},
		newUnchangedTest("document without a heading",
			"\\documentclass{article}\n\\begin{document}Text\\end{document}", "documentclass@1?"),
		newUnchangedTest("text before a heading", "Intro\n\\section{A}\n% \\begin{document}", ""),
	})
}

func TestCleanFragment_Warnings(t *testing.T) {
	runCleanTests(t, CleanFragment, []cleanTest{
		newUnchangedTest("unclosed brace", "A\n\\textbf{B", "braces@2?"),
		newUnchangedTest("unmatched closing brace", "{A}}", "braces@1?"),
		newUnchangedTest("escaped and verbatim braces", "\\{ \\verb|{| \\url{a%b} % {\n\\\\{}", ""),
		newUnchangedTest("unclosed environment", "\\begin{a}\\end{a}\n\\begin{b}", "environments@2?"),
		newUnchangedTest("overlapping environments", `\begin{a}\begin{b}\end{a}\end{b}`, "environments@1?"),
		newUnchangedTest("begin and end in definitions",
			`\newcommand{\be}[1]{\begin{a}}\def\ee#1{\end{b}}\newenvironment{c}{\begin{d}}{\end{e}}`, ""),
		newUnchangedTest("empty", " \n% nothing\n", "empty@0?"),
	})
}

func TestCleanFragment_PercentInDefinition(t *testing.T) {
	runCleanTests(t, CleanFragment, []cleanTest{
		{
			name:          "brace after percent",
			input:         "\\def\\unit{%}\nText",
			expected:      "\\def\\unit{\\%}\nText",
			expectedNotes: "def_comment@1",
		},
		{
			name:          "brace after percent with trailing comment",
			input:         `\newcommand{\r}{5% to 7%} % rate`,
			expected:      `\newcommand{\r}{5\% to 7\%} % rate`,
			expectedNotes: "def_comment@1",
		},
		{
			name:          "comment without a brace",
			input:         "\\def\\partner{% fill in\n\\def\\a{%\n x}",
			expected:      "\\def\\partner{}% fill in\n\\def\\a{%\n x}",
			expectedNotes: "def_comment@1",
		},
		{
			name:          "comment with a brace",
			input:         `\def\partnerID{% TODO fill}`,
			expected:      `\def\partnerID{}% TODO fill}`,
			expectedNotes: "def_comment@1",
		},
		{
			name:          "comment after text in nested groups",
			input:         `\newcommand{\name}{\textbf{Li % check}}`,
			expected:      `\newcommand{\name}{\textbf{Li}} % check}}`,
			expectedNotes: "def_comment@1",
		},
		newUnchangedTest("definition on several lines", "\\def\\a{%\n x}\n\\abstract{%\n y}", ""),
		newUnchangedTest("percent with changed catcode", "{\\catcode`\\%=12 \\gdef\\p{%}\n}", "braces@1?"),
		newUnchangedTest("brace inside comment", "\\def\\a{% was {x}}\n y}", ""),
	})
}

func TestCleanFragment_ShellCommands(t *testing.T) {
	runCleanTests(t, CleanFragment, []cleanTest{
		{name: "write18", input: "a\\immediate\\write18{rm {x}}b", expected: "a{}b", expectedNotes: "shell@1"},
		{
			name:          "write18 on several lines",
			input:         "\\write 018 %\n{a\nb}c",
			expected:      "{}%\n%\nc",
			expectedNotes: "shell@1",
		},
		{
			name:          "other commands",
			input:         "\\ShellEscape{a}\n\\directlua{b}",
			expected:      "{}\n{}",
			expectedNotes: "shell@1 shell@2",
		},
		{
			name:          "pipes",
			input:         "\\input{|ls} \\input|\"ls -l\" \\input \"|a b\" \\input{\"|c\"}",
			expected:      "{} {} {} {}",
			expectedNotes: "shell@1",
		},
		{
			name:          "adjacent text forms no command",
			input:         `\write\write18{}18{x}`,
			expected:      `\write{}18{x}`,
			expectedNotes: "shell@1",
		},
		newUnchangedTest("similar commands", `\write180{a} \write1{8} \input{a|b} \\write18 \directluafoo{x}`, ""),
		newUnchangedTest("command as operand",
			`\ifx\directlua\undefined\fi \ifdefined\directlua {a}\fi \def\ShellEscape{}`, ""),
		newUnchangedTest("command in comment or verbatim",
			"% \\write18{a}\n\\verb+\\write18{a}+\\begin{lstlisting}\n\\directlua{a}\n\\end{lstlisting}", ""),
		newUnchangedTest("custom verbatim environment",
			`\lstnewenvironment{code}{}{}\begin{code}\write18{\end{code}`, ""),
	})
}
