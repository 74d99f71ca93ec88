package render

import (
	"slices"

	"roundtable/moderator/card"
	"roundtable/moderator/command"
	"roundtable/rt"
)

// Details renders what the thread's cards omit about args.Item or args.Claim. Without either, it renders the whole record.
func Details(rc Context, args command.Args) (card.Card, error) {
	var body card.Builder
	switch {
	case args.Item != 0:
		item, err := rc.Branch.FindItem(args.Item)
		if err != nil {
			return card.Card{}, err
		}
		writeItems(&body, rc.Log, []rt.Item{*item}, func(rt.Outcome) bool { return true })
	case args.Claim != 0:
		claim, err := rc.Log.FindClaim(args.Claim)
		if err != nil {
			return card.Card{}, err
		}
		claims := []rt.Claim{claim}
		for _, group := range rt.GroupClaims(rc.Log.ListClaims()) {
			if members := append([]rt.Claim{group.Claim}, group.Duplicates...); slices.ContainsFunc(members, func(c rt.Claim) bool { return c.ID == claim.ID }) {
				claims = members
			}
		}
		writeClaims(&body, claims, rt.MaxMarkerChars, true)
	default:
		return card.Card{Body: newLatestRecordRenderer(rc.Branch, rc.Log).renderDetails()}, nil
	}
	return card.Card{Body: body.String()}, nil
}
