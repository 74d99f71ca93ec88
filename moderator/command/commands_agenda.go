package command

import (
	"regexp"
	"strconv"
	"strings"

	"roundtable/rt/reply"
)

// Agenda commands.
var (
	Propose = &Spec{
		Name: "propose", Kind: KindMutation, Summary: "Puts an item to the vote: your text, proposals or claims (P2, C3), or “all” proposals.",
		Example: "propose Shard orders by customer in Q3", ModeratorOnly: true,
		Args:     append(listVoteRuleArgs(), newTextArg("text", "What is to be decided")),
		NeedsLog: func(a Args) bool { return referenceListPattern.MatchString(a.Text) },
	}
	Choose = &Spec{
		Name: "choose", Kind: KindMutation, Summary: "Puts 2 to 10 options to one vote: your texts, or proposals (P1, P2).", Group: itemGroup,
		Example: "choose Shard now | Add a replica | Wait", ModeratorOnly: true,
		Args: append(listVoteRuleArgs(), newTextArg("options", "The options, separated by |")),
	}
	Voter = &Spec{
		Name: "voter", Kind: KindMutation, Summary: "Gives a person a ballot on an open item.", Group: itemGroup,
		Example: "voter 1 @raj", ModeratorOnly: true,
		Args: []Arg{openItemArg, newPeopleArg("person", "Who gets a ballot", ArgPerson)},
	}
	Remind = &Spec{
		Name: "remind", Kind: KindMutation, Summary: "Reminds the people who have not voted.", Group: itemGroup,
		Example: "remind", ModeratorOnly: true,
		Args: []Arg{openItemArg.asOptional()},
	}
	Revise = &Spec{
		Name: "revise", Kind: KindMutation, Summary: "Rewrites an item and starts its vote afresh.", Group: itemGroup,
		Example: "revise 1 Shard orders in Q3, behind a flag", ModeratorOnly: true,
		Args: []Arg{anyItemArg, newTextArg("text", "The whole new text")},
	}
	Amend = &Spec{
		Name: "amend", Kind: KindMutation, Summary: "Adds a ballot's amendment to an item and starts its vote afresh.", Group: itemGroup,
		Example: "amend 1 2", ModeratorOnly: true,
		Args: []Arg{anyItemArg, newNumberArg("amendment", "The amendment's number")},
	}
	Defer = &Spec{
		Name: "defer", Kind: KindMutation, Summary: "Sets an item aside without a decision.", Group: itemGroup,
		Example: "defer 1 We need the load test first", ModeratorOnly: true, AllowWhenClosed: true,
		Args: []Arg{anyItemArg, reasonArg},
	}
	Decide = &Spec{
		Name: "decide", Kind: KindMutation, Summary: "Decides an item yourself. The record shows what you overruled.", Group: itemGroup,
		Example: "decide 1 approve The risk is ours to take", ModeratorOnly: true, AllowWhenClosed: true,
		Args: []Arg{anyItemArg, newChoiceArg("Your decision", reply.Approve, reply.Reject), reasonArg},
	}
	Exclude = &Spec{
		Name: "exclude", Kind: KindMutation, Summary: "Counts an item without voters who have stayed silent.", Group: itemGroup,
		Example: "exclude 1 @raj On leave until March", ModeratorOnly: true,
		Args: []Arg{openItemArg, voterArg, reasonArg},
	}
)

var (
	referencePattern     = regexp.MustCompile(`(?i)\b([pc])[a-z]* ?#?([1-9]\d{0,4})\b`)
	referenceListPattern = regexp.MustCompile(`(?i)^[^\pL\pN]*(?:(?:p|c|proposal|claim) ?#?[1-9]\d{0,4}\b[^\pL\pN]*(?:and[^\pL\pN]+)?)+$`)
	allProposalsPattern  = regexp.MustCompile(`(?i)^[^\pL\pN]*all(?: of them|(?: of)?(?: the)? proposals)?[^\pL\pN]*$`)
)

// IsReferenceList reports whether text consists only of references to proposals or claims, such as "P2 and C3" or "all".
func IsReferenceList(text string) bool {
	return referenceListPattern.MatchString(text) || allProposalsPattern.MatchString(text)
}

// Reference identifies a proposal or a claim. ID 0 selects all proposals.
type Reference struct {
	ID      int
	IsClaim bool
}

// ParseReferences returns the references in text, which must satisfy IsReferenceList.
func ParseReferences(text string) (refs []Reference) {
	if allProposalsPattern.MatchString(text) {
		return []Reference{{}}
	}
	for _, m := range referencePattern.FindAllStringSubmatch(text, -1) {
		id, _ := strconv.Atoi(m[2]) // m[2] has at most five digits
		refs = append(refs, Reference{id, strings.EqualFold(m[1], "c")})
	}
	return refs
}
