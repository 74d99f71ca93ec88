package rt

import (
	"cmp"
	"strings"
	"time"

	"roundtable/rt/reply"
)

// SearchResult is a past decision record returned by a search.
type SearchResult struct {
	ID        BranchID  `json:"id"`
	Location  Location  `json:"location"`
	Project   string    `json:"project,omitempty"`
	IndexedAt time.Time `json:"indexed_at"`
	Title     string    `json:"title"`
	// Decisions has one line per decided item, such as "approved: Shard orders in Q3".
	Decisions []string `json:"decisions,omitempty"`
	// SupersededBy is non-nil if Decisions have been superseded. Its Title is empty.
	SupersededBy *DecisionLink `json:"superseded_by,omitempty"`
}

// SearchDocument is the indexed form of a branch.
type SearchDocument struct {
	SearchResult
	// Text is the searchable content.
	Text string
}

// indexBranch sets change.SearchDocument from the current state and summary.
func (b *Branch) indexBranch(summary string) {
	document := SearchDocument{SearchResult: SearchResult{ID: b.ID, Location: b.Location, IndexedAt: b.now, Title: b.Title(), SupersededBy: b.SupersededBy.WithoutTitle()}}
	if b.Revision != nil {
		document.Project = b.Revision.Project
	}
	searchText := []string{b.Topic, summary}
	for _, item := range b.Items {
		// Omit the decisions of a child that is not adopted, and of any branch with a scripted participant.
		if item.Outcome.IsDecided() && b.HasDecision() && !b.HasScriptedParticipant() {
			document.Decisions = append(document.Decisions, string(item.Outcome)+": "+reply.Truncate(CollapseWhitespace(item.DecisionText()), 200))
		}
		searchText = append(searchText, item.Text)
		for _, ballot := range item.VisibleBallots() {
			searchText = append(searchText, ballot.Reason)
		}
	}
	for _, participant := range b.Participants {
		searchText = append(searchText, cmp.Or(participant.Position, participant.Excerpt))
	}
	document.Text = strings.Join(searchText, "\n")
	b.change.SearchDocument = &document
}
