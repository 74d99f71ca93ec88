package render

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"roundtable/moderator/card"
	"roundtable/rt"
	"roundtable/rt/reply"
)

// FormatUSD formats usd in cents, or with four decimal places if it is positive and under one cent.
func FormatUSD(usd float64) string {
	if usd > 0 && usd < 0.01 {
		return fmt.Sprintf("$%.4f", max(usd, 0.0001))
	}
	return message.NewPrinter(language.English).Sprintf("$%.2f", usd)
}

// FormatCost returns the cost of u, or "" if it is known to be zero.
func FormatCost(u rt.Usage) string {
	switch {
	case u.USD > 0:
		return selectStringIf(u.Unpriced, "at least ") + FormatUSD(u.USD)
	case u.Unpriced:
		return "cost unknown"
	}
	return ""
}

// formatUsage returns the tokens and cost of u, prefixed with "about" if u is estimated.
func formatUsage(u rt.Usage) string {
	cost := FormatCost(u)
	return selectStringIf(u.Estimated, "about ") + FormatInt(u.Tokens()) + " tokens" + selectStringIf(cost != "", " ("+cost+")")
}

// formatBudgetUsage returns the usage of b against its limits.
func formatBudgetUsage(b *rt.Branch) string {
	usage := b.TotalUsage
	return "Spent: " + formatUsage(usage) + selectStringIf(usage.BudgetTokens() != usage.Tokens(), ", counted as "+FormatInt(usage.BudgetTokens())) +
		" of " + FormatInt(b.Budget) + selectStringIf(b.BudgetUSD > 0, " and "+FormatUSD(b.BudgetUSD))
}

// suggestUSDBudget returns twice spentUSD, rounded up to whole dollars.
func suggestUSDBudget(spentUSD float64) string { return fmt.Sprintf("$%.0f", math.Ceil(2*spentUSD)) }

// maxSpendGroups limits each list of a spend card. The remaining groups are summed in one more row.
const maxSpendGroups = 8

// ChannelSpend renders list, the spend of the viewer's channel.
func ChannelSpend(list []rt.Spend) card.Card {
	var body card.Builder
	writeSpendSummary(&body, "this channel", list)
	return card.Card{Body: body.String(), Footer: joinWithDots(spendFooter, "Admins also see other channels and private threads")}
}

// AllSpend renders list, the spend of all channels, for an admin in currentChannel.
func AllSpend(list []rt.Spend, currentChannel rt.Location, daily rt.DailyBudget) card.Card {
	var body card.Builder
	writeSpendSummary(&body, "all channels", list)
	writeSpendGroups(&body, "By channel", list, func(s rt.Spend) (rt.Location, string) {
		if s.Channel == currentChannel {
			return s.Channel, s.Channel.Channel + " (this channel)"
		}
		return s.Channel, s.Channel.Channel
	})
	body.WriteParagraph("Counted against today's limits: %s of %s tokens%s.", FormatInt(daily.SpentTokens), FormatInt(daily.TokenLimit),
		selectStringIf(daily.USDLimit > 0, ", and "+FormatUSD(daily.SpentUSD)+" of "+FormatUSD(daily.USDLimit)))
	return card.Card{Body: body.String(), Footer: spendFooter}
}

const spendFooter = "Days are in UTC · A branch counts for the person who started it"

func writeSpendSummary(body *card.Builder, scope string, list []rt.Spend) {
	var total spendGroup
	for _, spend := range list {
		total.addUsage(spend.Today, spend.Period)
	}
	body.WriteParagraph("**Usage** in %s", scope)
	body.WriteLine("Today: %s", formatUsage(total.today))
	body.WriteLine("Last %d days: %s", rt.SpendPeriodDays, formatUsage(total.period))
	if total.period.Unpriced {
		body.WriteLine("Some tokens have no known price. Dollar budgets do not count them.")
	}
	writeSpendGroups(body, "By person", list, func(s rt.Spend) (string, string) { return s.Person.Key(), s.Person.Name })
	writeSpendGroups(body, "By engine", list, func(s rt.Spend) (string, string) { return s.Engine, s.Engine })
}

type spendGroup struct {
	label         string
	today, period rt.Usage
}

func (g *spendGroup) addUsage(today, period rt.Usage) {
	g.today, g.period = g.today.Add(today), g.period.Add(period)
}

// writeSpendGroups writes the sum of list for each key that getGroup returns, highest cost first, with the key's last label.
func writeSpendGroups[K comparable](body *card.Builder, heading card.Markdown, list []rt.Spend, getGroup func(rt.Spend) (key K, label string)) {
	groupsByKey := map[K]spendGroup{}
	for _, spend := range list {
		key, label := getGroup(spend)
		group := groupsByKey[key]
		group.label = cmp.Or(reply.Truncate(label, 40), "not recorded")
		group.addUsage(spend.Today, spend.Period)
		groupsByKey[key] = group
	}
	groups := slices.SortedFunc(maps.Values(groupsByKey), func(a, b spendGroup) int {
		return cmp.Or(cmp.Compare(b.period.USD, a.period.USD), cmp.Compare(b.period.Tokens(), a.period.Tokens()), cmp.Compare(a.label, b.label))
	})
	if len(groups) > maxSpendGroups+1 {
		remainder := spendGroup{label: fmt.Sprintf("%d more", len(groups)-maxSpendGroups)}
		for _, group := range groups[maxSpendGroups:] {
			remainder.addUsage(group.today, group.period)
		}
		groups = append(groups[:maxSpendGroups], remainder)
	}
	var rows []card.Markdown
	for _, group := range groups {
		rows = append(rows, card.Markdownf("**%s** · today %s · %d days %s", group.label, formatUsage(group.today), rt.SpendPeriodDays, formatUsage(group.period)))
	}
	body.WriteList(heading, rows)
}
