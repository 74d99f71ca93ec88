package store

import (
	"context"
	"time"

	"roundtable/rt"
)

// formatDay returns the UTC date offsetDays from today.
func (s *session) formatDay(offsetDays int) string {
	return s.now.UTC().AddDate(0, 0, offsetDays).Format(time.DateOnly)
}

// recordCharge adds charge, which b incurred, to today's total and to today's spend.
func (s *session) recordCharge(b *rt.Branch, charge rt.Charge) {
	usage := charge.Usage
	s.exec(`INSERT INTO daily_token_usage (day, tokens, usd) VALUES (?, ?, ?)
		ON CONFLICT (day) DO UPDATE SET tokens = daily_token_usage.tokens + excluded.tokens, usd = daily_token_usage.usd + excluded.usd`,
		s.formatDay(0), usage.BudgetTokens(), usage.USD)
	s.exec(`INSERT INTO daily_spend (day, platform, workspace, channel, private, person_platform, person_workspace, person_id, engine,
			person_name, input_tokens, output_tokens, usd, unpriced, estimated) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (day, platform, workspace, channel, private, person_platform, person_workspace, person_id, engine) DO UPDATE SET
			person_name = excluded.person_name, input_tokens = daily_spend.input_tokens + excluded.input_tokens,
			output_tokens = daily_spend.output_tokens + excluded.output_tokens, usd = daily_spend.usd + excluded.usd,
			unpriced = daily_spend.unpriced OR excluded.unpriced, estimated = daily_spend.estimated OR excluded.estimated`,
		s.formatDay(0), b.Location.Platform, b.Location.Workspace, b.Location.Channel, b.Private,
		b.Creator.Platform, b.Creator.Workspace, b.Creator.ID, charge.Engine,
		b.Creator.Name, usage.Input, usage.Output, usage.USD, usage.Unpriced, usage.Estimated)
}

func (s *session) getDailyBudget(tokenLimit int, usdLimit float64) rt.DailyBudget {
	dailyUsage := queryRow[struct {
		Tokens int     `db:"tokens"`
		USD    float64 `db:"usd"`
	}](s, `SELECT tokens, usd FROM daily_token_usage WHERE day = ?`, s.formatDay(0))
	return rt.DailyBudget{TokenLimit: tokenLimit, SpentTokens: dailyUsage.Tokens, USDLimit: usdLimit, SpentUSD: dailyUsage.USD}
}

// GetDailyBudget returns tokenLimit and usdLimit with the spend of all branches since midnight UTC.
func (db *DB) GetDailyBudget(ctx context.Context, tokenLimit int, usdLimit float64) (rt.DailyBudget, error) {
	s := db.newReadSession(ctx)
	budget := s.getDailyBudget(tokenLimit, usdLimit)
	return budget, s.err
}

type spendRow struct {
	Day             string      `db:"day"`
	Platform        rt.Platform `db:"platform"`
	Workspace       string      `db:"workspace"`
	Channel         string      `db:"channel"`
	PersonPlatform  rt.Platform `db:"person_platform"`
	PersonWorkspace string      `db:"person_workspace"`
	PersonID        string      `db:"person_id"`
	PersonName      string      `db:"person_name"`
	Engine          string      `db:"engine"`
	InputTokens     int         `db:"input_tokens"`
	OutputTokens    int         `db:"output_tokens"`
	USD             float64     `db:"usd"`
	Unpriced        bool        `db:"unpriced"`
	Estimated       bool        `db:"estimated"`
}

// ListAllSpend returns the spend of the last rt.SpendPeriodDays days, one value per stored row, oldest first.
func (db *DB) ListAllSpend(ctx context.Context) ([]rt.Spend, error) { return db.listSpend(ctx, `TRUE`) }

// ListChannelSpend is ListAllSpend for the channel of location, without its private threads.
func (db *DB) ListChannelSpend(ctx context.Context, location rt.Location) ([]rt.Spend, error) {
	return db.listSpend(ctx, `platform = ? AND workspace = ? AND channel = ? AND NOT private`, location.Platform, location.Workspace, location.Channel)
}

func (db *DB) listSpend(ctx context.Context, condition string, args ...any) (list []rt.Spend, err error) {
	s := db.newReadSession(ctx)
	for _, row := range queryRows[spendRow](s, `SELECT day, platform, workspace, channel, person_platform, person_workspace, person_id, person_name,
		engine, input_tokens, output_tokens, usd, unpriced, estimated FROM daily_spend WHERE `+condition+` AND day > ? ORDER BY day`,
		append(args, s.formatDay(-rt.SpendPeriodDays))...) {
		spend := rt.Spend{
			Person:  rt.Person{Platform: row.PersonPlatform, Workspace: row.PersonWorkspace, ID: row.PersonID, Name: row.PersonName},
			Channel: rt.Location{Platform: row.Platform, Workspace: row.Workspace, Channel: row.Channel}, Engine: row.Engine,
			Period: rt.Usage{Input: row.InputTokens, Output: row.OutputTokens, USD: row.USD, Unpriced: row.Unpriced, Estimated: row.Estimated},
		}
		if row.Day == s.formatDay(0) {
			spend.Today = spend.Period
		}
		list = append(list, spend)
	}
	return list, s.err
}
