package reply

import (
	"regexp"
	"strings"
	"unicode"
)

// A SUPPORT line also contains its reason, so the keyword cannot be required to be the entire value. The reason must instead
// start an independent clause: text in a modifier position is a qualifier unless an allow-list matches it.

const (
	// maxModifierWords and maxModifierWidth bound a phrase that is too short to be a statement.
	maxModifierWords = 2
	maxModifierWidth = 24
)

var (
	// phraseEndPattern ends the first phrase of a reason. Group 1 is set when an explanation follows.
	phraseEndPattern = regexp.MustCompile(`( -+ |[—–|：]|:(?:\s|$)| because | since )|[,.;!?)\]](?:\s|$)| \(|[，、。；？（）]|$`)

	// confirmationPattern is the allow-list of words that confirm a claim by themselves.
	confirmationPattern = regexp.MustCompile(`(?i)^(?:(?:all|fully|directly|clearly|independently|looks|makes|well) )?` +
		`(?:seen?|saw|verified|confirmed|checked|tested|traced|reproduced|measured|counted|read|found|known|documented|correct|true|right|accurate|exact(?:ly)?` +
		`|valid|sound|fine|good|ok(?:ay)?|yes|indeed|agreed?|holds|matches|same|sense|obvious|evidence|source|reason|stimmt|bestätigt|correcto|confirmado)\b` +
		`|^(?:(?:직접 |코드 )?확인(?:함|됨|했\S+|됩니다|되었\S+| 완료| 결과)?|맞(?:음|다|습니다|아요)|(?:사실|동의|일치|정확|타당)(?:임|함|입니다|합니다)?|근거|이유` +
		`|確認(?:済み|しました)|正しい(?:です)?|已?确认|正确|属实)(?:$|[\p{P}])`)
	// evidencePattern matches a citation, a claim label, a count or inline code.
	evidencePattern = regexp.MustCompile(`\S[:#]L?\d|\bC\d|\blines? \d|^\d+ \pL|^\x60|^[\w/]+[._]\w`)
	// subjectPattern matches the start of a clause that has its own subject.
	subjectPattern = regexp.MustCompile(`(?i)^(?:(?:i|we|it|they|this|that|the|there|both|neither|no) \pL|(?:it|that)['’]s |\pL+ (?:exists?|holds|match(?:es)?|agrees?|confirms?)\b` +
		`|\S+(?:[이가은는을를에의]|에서) )`)
	// clauseMarkerPattern matches a leading article, or an English function word or verb anywhere.
	clauseMarkerPattern = regexp.MustCompile(`^(?:der|die|das|es|el|la|las|los|le|les|il|o|l)\b` +
		`|\b(?:the|an|is|are|was|were|has|have|had|does|do|can|will|it|its|no|in|on|at|of|to|and|by|from|that|this|all|each|every|never|still|shows?|lacks?|uses?|needs?|returns?)\b`)

	// conjunctionPattern matches a concessive or conditional connective, or a partitive, in any case.
	conjunctionPattern = regexp.MustCompile(`(?i)^(?:but|however|(?:al)?though|except|unless|provided|assuming|(?:only|as long) (?:if|as|when|for|in)|subject to|in part` +
		`|part(?:ial)?ly|mostly|aber|nur|mais|sauf|pero|но|только)(?:$|[\s\p{P}])` +
		`|^(?:하[지기되나]|할 |이?라고|여부|[은는을를가] |불가|못|안 |다만|단[, ]|그러나|일부|부분적|조건부|し[なまか]|する|でき|ただし|一部|条件付|但|部分|仅)`)
	// dependentWordPattern matches a lower-case preposition, auxiliary or adverb, which attaches to the word before it.
	dependentWordPattern = regexp.MustCompile(`^(?:if|when|once|after|until|pending|given|\pL+(?:al|ent) (?:up)?on|with(?:out)?|for|of|under|to|only|not|or|is|was|would|cannot|seems` +
		`|\pL{3,}(?:[^p]ly|mente|weise)|wenn|falls|mit|unter|si|sous|avec|con|solo|sólo|если|при)(?:$|[\s,])`)
)

// continuesClause reports whether text is a grammatical continuation of the answer before it.
func continuesClause(text string) bool {
	text = strings.TrimLeftFunc(text, isNotAlnum)
	if word, _, _ := strings.Cut(text, " "); word == strings.ToUpper(word) {
		text = strings.ToLower(text) // all-uppercase text does not indicate the start of a sentence
	}
	return conjunctionPattern.MatchString(text) || dependentWordPattern.MatchString(text) && !confirmationPattern.MatchString(text)
}

// isQualified reports whether rest, the text after SUPPORT on its line, modifies the support.
func isQualified(rest string) bool {
	reason := strings.TrimLeft(trimSeparator(rest), "*_ ")
	if joinStatement(reason) == "" {
		return negatingSignPattern.MatchString(reason)
	}
	isBracketed := unicode.Is(unicode.Ps, decodeFirstRune(reason))
	reason = strings.TrimLeftFunc(reason, func(r rune) bool { return unicode.Is(unicode.Ps, r) })
	end := phraseEndPattern.FindStringSubmatchIndex(reason)
	phrase, confirmed := reason[:end[0]], confirmationPattern.FindString(reason)
	switch {
	case continuesClause(reason), strings.ContainsAny(reason[end[0]:end[1]], "?？"):
		return true
	case confirmed != "":
		return conjunctionPattern.MatchString(strings.TrimLeftFunc(reason[len(confirmed):], isNotAlnum))
	case evidencePattern.MatchString(phrase):
		return false
	case isBracketed:
		return true
	}
	wordCount := countWords(phrase)
	isModifier := wordCount <= maxModifierWords && measureWidth(phrase) <= maxModifierWidth || // SUPPORT teilweise
		wordCount == maxModifierWords+1 && end[2] >= 0 && !unicode.IsUpper(decodeFirstRune(phrase)) || // SUPPORT up to half - its size is 40
		strings.HasPrefix(rest, ",") || // SUPPORT, sofern es stimmt
		unicode.IsLower(decodeFirstRune(strings.TrimSpace(rest))) && !clauseMarkerPattern.MatchString(reason) && !evidencePattern.MatchString(reason) // SUPPORT siempre que exista
	return isModifier && !subjectPattern.MatchString(phrase)
}

// measureWidth returns the length of text in Latin letters, of which a CJK character equals three.
func measureWidth(text string) (width int) {
	for _, r := range text {
		if width++; isCJK(r) {
			width += 2
		}
	}
	return width
}
