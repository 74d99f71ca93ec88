package web

import (
	"cmp"
	"slices"

	"roundtable/rt"
)

// claimRow is a claim with one cell per element of pane.Speakers.
type claimRow struct {
	rt.Claim
	// Cells hold a stance, "author", or "unchecked".
	Cells []string
}

// Claims returns the table of each participant's stance on each claim.
func (p *pane) Claims() (rows []claimRow) {
	for _, claim := range p.Log.ListClaims() {
		row := claimRow{Claim: claim}
		for _, name := range p.Speakers {
			cell := "unchecked"
			if i := slices.IndexFunc(claim.Checks, func(check rt.ClaimCheck) bool { return check.Checker == name }); i >= 0 {
				cell = string(claim.Checks[i].Stance)
			} else if name == claim.Author {
				cell = "author"
			}
			row.Cells = append(row.Cells, cell)
		}
		rows = append(rows, row)
	}
	return rows
}

// positionHistory lists one participant's positions in order.
type positionHistory struct {
	speaker
	Spans []positionSpan
}

// positionSpan is a position with the first and last rounds in which it was stated.
type positionSpan struct {
	FirstRound, LastRound int
	Text                  string
	Excerpt, Changed      bool
}

// Positions returns each participant's position history.
func (p *pane) Positions() (histories []positionHistory) {
	replies := p.Log.FilterByKind(rt.EntryReply)
	for _, name := range p.Speakers {
		history := positionHistory{speaker: p.Speaker(name)}
		for _, e := range replies {
			r, last := e.Reply, len(history.Spans)-1
			text := cmp.Or(r.Position, r.Excerpt)
			switch hasPosition := last >= 0 && !history.Spans[last].Excerpt; {
			case e.Author != name || text == "" || r.Position == "" && (hasPosition || r.Purpose == rt.PurposeAnswer):
			case hasPosition && r.PreviousPosition == "":
				history.Spans[last].LastRound, history.Spans[last].Text = e.Round, text
			default:
				history.Spans = append(history.Spans, positionSpan{e.Round, e.Round, text, r.Position == "", r.PreviousPosition != ""})
			}
		}
		if len(history.Spans) > 0 {
			histories = append(histories, history)
		}
	}
	return histories
}

// costBar is the token usage of one round.
type costBar struct {
	rt.Round
	Segments []costSegment
}

// costSegment is one participant's part of a costBar. X and Width are percentages of the most expensive round.
type costSegment struct {
	speaker
	Tokens   int
	X, Width float64
}

// Costs returns one bar per round with non-zero token usage.
func (p *pane) Costs() (bars []costBar) {
	maxTokens := 0
	for _, e := range p.Log.FilterByKind(rt.EntryRoundStarted) {
		if round := p.Log.FindRound(p.Branch, e.Seq); round.Usage().Tokens() > 0 {
			bars, maxTokens = append(bars, costBar{Round: round}), max(maxTokens, round.Usage().Tokens())
		}
	}
	for i, b := range bars {
		x := 0.0
		for _, participant := range b.Participants {
			width := 100 * float64(participant.Usage.Tokens()) / float64(maxTokens)
			bars[i].Segments = append(bars[i].Segments, costSegment{p.Speaker(participant.Name), participant.Usage.Tokens(), x, width})
			x += width
		}
	}
	return bars
}
