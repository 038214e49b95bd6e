package tex

import (
	"fmt"
	"strings"
	"time"
)

const maxListedGlyphs = 8

// A repair request contains the Message of an error that has no Log, so these messages and the message of
// newTimeoutFinding are model input.
var (
	incompleteLogFinding = Finding{
		Kind: KindError,
		Message: fmt.Sprintf("TeX broke off, as it does when a file that it writes passes %d MB.",
			maxOutputFileBytes>>20),
		Action: "Check the document for an infinite loop.",
	}
	biberRequiredFinding = Finding{
		Kind:    KindError,
		Message: "The bibliography needs Biber, which is not run.",
		Action:  "Give biblatex the option backend=bibtex.",
	}
	noPagesFinding = Finding{
		Kind:    KindError,
		Message: "The document has no pages.",
		Action:  `Put text between \begin{document} and \end{document}.`,
	}
)

func newTimeoutFinding(timeout time.Duration) Finding {
	return Finding{
		Kind:    KindError,
		Message: fmt.Sprintf("TeX was stopped after %s.", timeout),
		Action:  "Check the document for an infinite loop, or raise --timeout.",
	}
}

func newMissingFileFinding(name string) Finding {
	return convertLogError(logError{message: "File `" + name + "' not found."})
}

func newUndefinedCitationFinding(key string) Finding {
	return Finding{
		Kind:    KindUndefinedCitation,
		Message: "The citation " + key + " is not in the bibliography.",
		Action:  "Add the source if it really exists, or remove the citation.",
	}
}

func newUndefinedReferenceFinding(label string) Finding {
	return Finding{
		Kind:    KindUndefinedReference,
		Message: "The reference " + label + " has no label.",
		Action:  `Add \label{` + label + `} to its target, or correct its name.`,
	}
}

func newMissingFigureFinding(name string) Finding {
	return Finding{
		Kind:    KindMissingFigure,
		Message: "The figure " + name + " is missing and was replaced with a placeholder.",
		Action:  "Put it in or below the document's directory, as PDF, PNG or JPEG.",
	}
}

func newPostScriptFigureFinding(name string) Finding {
	return Finding{
		Kind:    KindMissingFigure,
		Message: "The figure " + name + " is PostScript and was replaced with a placeholder.",
		Action:  "Convert it to PDF, for example with epstopdf.",
	}
}

func newMissingCharactersFinding(glyphs []string) Finding {
	list := strings.Join(glyphs[:min(len(glyphs), maxListedGlyphs)], " ")
	if len(glyphs) > maxListedGlyphs {
		list += " and more"
	}
	return Finding{
		Kind:    KindMissingCharacters,
		Message: "The font lacks some characters, which are omitted: " + list + ".",
		Action: `Remove any \usepackage[T1]{fontenc}, or choose a font that has them; ` +
			`for Chinese, add \usepackage{xeCJK}.`,
	}
}
