package bot

import (
	"context"

	"roundtable/moderator"
	"roundtable/moderator/card"
	"roundtable/moderator/render"
)

// querySpend returns the spend of all channels for an admin. For other users it returns only the current channel, the only one
// with verified read access.
func (r *request) querySpend(ctx context.Context, invocation *moderator.Invocation) (*card.Card, error) {
	if !invocation.CanSeeAllSpend() {
		list, err := r.db.ListChannelSpend(ctx, r.input.Location)
		return new(render.ChannelSpend(list)), err
	}
	list, err := r.db.ListAllSpend(ctx)
	if err != nil {
		return nil, err
	}
	daily, err := r.db.GetDailyBudget(ctx, r.runner.DailyTokenLimit, r.runner.DailyUSDLimit)
	return new(render.AllSpend(list, r.input.Location.ChannelLocation(), daily)), err
}
