package command

// Commands that manage participants, moderators and the budget.
var (
	Invite = &Spec{
		Name: "invite", Kind: KindMutation, Summary: "Gives you a prompt with which an open terminal agent joins as a guest.", Group: manageGroup,
		Example: "invite", ModeratorOnly: true,
	}
	Add = &Spec{
		Name: "add", Kind: KindMutation, Summary: "Seats another participant.", Group: manageGroup, Example: "add sam", ModeratorOnly: true,
		Args: []Arg{newNameArg("name", "A participant from the config", isNotInBranch)},
	}
	Remove = &Spec{
		Name: "remove", Kind: KindMutation, Summary: "Unseats a participant. Ballots it has cast still count.", Group: manageGroup,
		Example: "remove bob", ModeratorOnly: true,
		Args: []Arg{newNameArg("name", "A seated participant", isInBranch)},
	}
	Moderator = &Spec{
		Name: "moderator", Kind: KindMutation, Summary: "Makes another person a moderator too.", Group: manageGroup,
		Example: "moderator @raj", ModeratorOnly: true, AllowInChat: true,
		Args: []Arg{newPeopleArg("person", "The new moderator", ArgPerson)},
	}
	Budget = &Spec{
		Name: "budget", Kind: KindMutation, Summary: "Sets how many tokens or dollars ($5) this roundtable may spend.", Group: manageGroup,
		Example: "budget 500k", ModeratorOnly: true, AllowInChat: true,
		Args: []Arg{newTokenLimitArg(), newDollarLimitArg()},
	}
)
