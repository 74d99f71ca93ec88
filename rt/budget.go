package rt

import (
	"cmp"
	"slices"
)

// DailyBudget contains the limits that all branches share in one UTC day, and that day's spend. A limit of 0 means unlimited.
type DailyBudget struct {
	TokenLimit, SpentTokens int
	USDLimit, SpentUSD      float64
}

// Charge is the usage of one attempt on one engine.
type Charge struct {
	Engine string
	Usage  Usage
}

// usdTolerance is the allowed floating-point error in a sum of Usage.USD values.
const usdTolerance = 1e-9

func isUSDLimitReached(spent, limit float64) bool { return limit > 0 && spent >= limit-usdTolerance }

// CheckBudget returns a user error if a branch or daily limit is reached. It runs before every model call; pending is the turn's
// unreported usage.
func (b *Branch) CheckBudget(pending Usage, daily DailyBudget) error {
	var exhausted Message
	switch spent := b.TotalUsage.Add(pending); {
	case spent.BudgetTokens() >= b.Budget:
		exhausted = Message{Kind: ErrBudgetExhausted, BranchKind: b.Kind, Limit: b.Budget, Count: spent.BudgetTokens()}
	case isUSDLimitReached(spent.USD, b.BudgetUSD):
		exhausted = Message{Kind: ErrUSDBudgetExhausted, BranchKind: b.Kind, LimitUSD: b.BudgetUSD, SpentUSD: spent.USD}
	case daily.TokenLimit > 0 && daily.SpentTokens+pending.BudgetTokens() >= daily.TokenLimit:
		exhausted = Message{Kind: ErrDailyTokenLimit}
	case isUSDLimitReached(daily.SpentUSD+pending.USD, daily.USDLimit):
		exhausted = Message{Kind: ErrDailyUSDLimit}
	default:
		return nil
	}
	exhausted.Unresolved = b.GetUnresolved()
	return exhausted
}

func (b *Branch) requireBudget() error { return b.CheckBudget(Usage{}, DailyBudget{}) }

// SetBudget sets the branch's total token limit to tokens.
func (b *Branch) SetBudget(actor Person, tokens int) error {
	if err := b.requireActive(); err != nil {
		return err
	}
	b.Budget = tokens
	b.postNotice(Message{Kind: NoticeBudgetSet, Actor: actor.Name, Limit: tokens, Count: b.TotalUsage.BudgetTokens()})
	return nil
}

// SetUSDBudget sets the branch's total dollar limit to limitUSD. Its notice names the participants with unpriced usage.
func (b *Branch) SetUSDBudget(actor Person, limitUSD float64) error {
	if err := b.requireActive(); err != nil {
		return err
	}
	b.BudgetUSD = limitUSD
	notice := Message{Kind: NoticeUSDBudgetSet, Actor: actor.Name, LimitUSD: limitUSD, SpentUSD: b.TotalUsage.USD}
	for _, participant := range b.Participants {
		if participant.TotalUsage.Unpriced {
			notice.Names = append(notice.Names, participant.Name)
		}
	}
	b.postNotice(notice)
	return nil
}

// ReportUnpricedUsage posts a notice if a dollar limit applies and usage is the first unpriced usage of attempt's engine.
// It must be called before the attempt ends.
func (b *Branch) ReportUnpricedUsage(attempt Turn, usage Usage, hasDailyUSDLimit bool) {
	if !usage.Unpriced || b.BudgetUSD == 0 && !hasDailyUSDLimit || b.FindTurn(attempt.ID) == nil {
		return
	}
	if !slices.Contains(b.UnpricedEngines, attempt.Engine) {
		b.UnpricedEngines = append(b.UnpricedEngines, attempt.Engine)
		b.postNotice(Message{Kind: NoticeEngineUnpriced, Name: attempt.Engine})
	}
}

// EstimateNextRoundUsage sums the LastReplyUsage of all participants except guests. For a participant with no reply yet it uses
// the maximum token count, at an unknown price.
func (b *Branch) EstimateNextRoundUsage() Usage {
	var maxUsage Usage
	for _, participant := range b.Participants {
		if participant.LastReplyUsage.Tokens() > maxUsage.Tokens() {
			maxUsage = participant.LastReplyUsage
		}
	}
	maxUsage.USD, maxUsage.Unpriced = 0, maxUsage.Tokens() > 0
	sum := Usage{Estimated: true}
	for _, participant := range b.Participants {
		if !participant.IsGuest() {
			sum = sum.Add(cmp.Or(participant.LastReplyUsage, maxUsage))
		}
	}
	return sum
}
