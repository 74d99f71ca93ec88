package moderator

import (
	"roundtable/moderator/render"
	"roundtable/rt"
)

func setBudget(inv *Invocation, b *rt.Branch) error {
	const adminOnlyFormat = "Only an admin can set a budget above %s. Admins are listed in the bot's config."
	maxTokens, maxUSD := max(inv.Settings.BudgetTokens, b.Budget), max(inv.Settings.BudgetUSD, b.BudgetUSD)
	switch {
	case inv.Number == 0 && inv.USD == 0:
		return rt.ValidationError{UserError: rt.Sentence{Text: "The limit is missing. Give tokens, such as 500k, or dollars, as in", Command: "budget $5"}}
	case inv.Settings.isAdmin(inv.Actor):
	case inv.Number > maxTokens:
		return rt.UserErrorf(adminOnlyFormat, render.FormatInt(maxTokens)+" tokens")
	case inv.Settings.BudgetUSD > 0 && inv.USD > maxUSD:
		return rt.UserErrorf(adminOnlyFormat, render.FormatUSD(maxUSD))
	}
	if inv.Number > 0 {
		if err := b.SetBudget(inv.Actor, inv.Number); err != nil {
			return err
		}
	}
	if inv.USD > 0 {
		return b.SetUSDBudget(inv.Actor, inv.USD)
	}
	return nil
}

// CanSeeAllSpend reports whether the actor may see the spend of channels other than the current one.
func (inv *Invocation) CanSeeAllSpend() bool { return inv.Settings.isAdmin(inv.Actor) }
