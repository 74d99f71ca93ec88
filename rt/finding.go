package rt

import (
	"cmp"
	"slices"

	"roundtable/internal/sliceutil"
	"roundtable/rt/reply"
)

// FindingStatus is the result of the cross-check of a finding and its duplicates.
type FindingStatus string

// FindingStatus values.
const (
	FindingConfirmed  FindingStatus = "confirmed"
	FindingContested  FindingStatus = "contested"
	FindingUnverified FindingStatus = "unverified"
	// FindingRefuted and FindingFixed are the statuses of findings that need no action.
	FindingRefuted FindingStatus = "refuted"
	FindingFixed   FindingStatus = "fixed"
)

var findingStatusOrder = []FindingStatus{FindingConfirmed, FindingContested, FindingUnverified, FindingRefuted, FindingFixed}

// Finding is a claim in a review, with its duplicates. The embedded Claim has the highest severity among them.
type Finding struct {
	ClaimGroup
	Status FindingStatus
}

// ListClaims returns the finding's claim, followed by its duplicates.
func (f Finding) ListClaims() []Claim { return append([]Claim{f.Claim}, f.Duplicates...) }

// ListFinders returns the distinct authors of the finding's claims.
func (f Finding) ListFinders() (names []string) {
	for _, claim := range f.ListClaims() {
		if !slices.Contains(names, claim.Author) {
			names = append(names, claim.Author)
		}
	}
	return names
}

// MergeChecks returns the checks of all of the finding's claims.
func (f Finding) MergeChecks() (checks []ClaimCheck) {
	for _, claim := range f.ListClaims() {
		checks = append(checks, claim.Checks...)
	}
	return checks
}

// IsUnresolved reports whether the finding is neither refuted nor fixed.
func (f Finding) IsUnresolved() bool { return f.Status != FindingRefuted && f.Status != FindingFixed }

// ListFindings returns r.Findings with duplicates merged, ordered by severity and then by status.
func (r *ReviewResult) ListFindings() []Finding {
	// A result from before DroppedFindings existed has its Refuted claims in Findings.
	return groupFindings(r.Findings, func(c Claim) bool { return c.Result == Refuted && c.isRefutedWithoutSupport() })
}

// ListDroppedFindings is ListFindings for r.DroppedFindings.
func (r *ReviewResult) ListDroppedFindings() []Finding {
	return groupFindings(r.DroppedFindings, func(Claim) bool { return true })
}

// UnresolvedFindings returns the elements of ListFindings that are neither refuted nor fixed. r may be nil.
func (r *ReviewResult) UnresolvedFindings() []Finding {
	if r == nil {
		return nil
	}
	return sliceutil.Filter(r.ListFindings(), Finding.IsUnresolved)
}

func groupFindings(claims []Claim, isRefuted func(Claim) bool) (findings []Finding) {
	// GroupClaims merges only claims with equal Result, so Result is replaced by a key that is equal for all unresolved claims.
	keyedClaims := sliceutil.Map(claims, func(c Claim) Claim {
		switch {
		case c.IsFixed():
			c.Result = ClaimResult(FindingFixed)
		case isRefuted(c):
			c.Result = ClaimResult(FindingRefuted)
		default:
			c.Result = ""
		}
		return c
	})
	slices.SortStableFunc(keyedClaims, func(x, y Claim) int { return x.Severity.Rank() - y.Severity.Rank() })
	restoreClaim := func(c Claim) Claim { return *findClaim(claims, c.ID) }
	for _, group := range GroupClaims(keyedClaims) {
		finding := Finding{ClaimGroup: ClaimGroup{restoreClaim(group.Claim), sliceutil.Map(group.Duplicates, restoreClaim)}}
		finding.Status = cmp.Or(FindingStatus(group.Result), computeFindingStatus(finding.MergeChecks()))
		findings = append(findings, finding)
	}
	slices.SortStableFunc(findings, func(x, y Finding) int {
		return cmp.Or(x.Severity.Rank()-y.Severity.Rank(), slices.Index(findingStatusOrder, x.Status)-slices.Index(findingStatusOrder, y.Status))
	})
	return findings
}

// computeFindingStatus confirms a finding on one support, because a review with two participants has one checker for each.
func computeFindingStatus(checks []ClaimCheck) FindingStatus {
	switch {
	case hasStance(checks, reply.Refute):
		return FindingContested
	case hasStance(checks, reply.Support):
		return FindingConfirmed
	case hasStance(checks, reply.Partly):
		return FindingContested
	}
	return FindingUnverified
}

func hasStance(checks []ClaimCheck, stance reply.Stance) bool {
	return slices.ContainsFunc(checks, func(c ClaimCheck) bool { return c.Stance == stance })
}

// isRefutedWithoutSupport reports whether c.Checks has a reply.Refute stance and no reply.Support or reply.Partly stance.
func (c Claim) isRefutedWithoutSupport() bool {
	return hasStance(c.Checks, reply.Refute) && !hasStance(c.Checks, reply.Support) && !hasStance(c.Checks, reply.Partly)
}

// FromPreviousReview reports whether c was copied from a previous review.
func (c Claim) FromPreviousReview() bool { return c.Author == previousReviewAuthor }

// IsFixed reports whether c is a previous finding with a refutation and no support.
func (c Claim) IsFixed() bool { return c.FromPreviousReview() && c.isRefutedWithoutSupport() }
