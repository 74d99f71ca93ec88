package rt

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"roundtable/internal/sliceutil"
	"roundtable/rt/reply"
)

// Claim is a statement that other participants can check.
type Claim struct {
	ID        int          `json:"id"`
	Author    string       `json:"author"`
	Text      string       `json:"text"`
	Citations []Citation   `json:"citations,omitempty"`
	Result    ClaimResult  `json:"result"`
	Checks    []ClaimCheck `json:"checks,omitempty"`
	// Severity is set only for a finding in a review.
	Severity reply.Severity `json:"severity,omitempty"`
	// Strike holds the moderator's name and reason if Result is Struck.
	Strike *Override `json:"strike,omitempty"`
}

// ClaimCheck is one participant's check of one claim or proposal.
type ClaimCheck struct {
	Checker   string       `json:"checker"`
	Stance    reply.Stance `json:"stance"`
	Reason    string       `json:"reason,omitempty"`
	Citations []Citation   `json:"citations,omitempty"`
	// SameAs is the ID of a claim that the checker considers a duplicate, or 0. It never affects a result.
	SameAs int `json:"same_as,omitempty"`
}

// ClaimResult is the result of tallying a claim's checks.
type ClaimResult string

// ClaimResult values.
const (
	Promoted   ClaimResult = "promoted"
	Refuted    ClaimResult = "rejected"
	Contested  ClaimResult = "contested"
	Unverified ClaimResult = "unverified"
	Struck     ClaimResult = "struck"
)

// Label returns the claim's display ID, such as "C7".
func (c Claim) Label() string { return fmt.Sprintf("C%d", c.ID) }

// ChecksWithStance returns the checks that have the given stance.
func (c Claim) ChecksWithStance(stance reply.Stance) []ClaimCheck {
	return sliceutil.Filter(c.Checks, func(c ClaimCheck) bool { return c.Stance == stance })
}

// HasUnverifiedFigure reports whether the claim states a quantity that no supporter verified with a citation that was found.
func (c Claim) HasUnverifiedFigure() bool {
	isVerified := slices.ContainsFunc(c.ChecksWithStance(reply.Support), func(check ClaimCheck) bool {
		return slices.ContainsFunc(check.Citations, func(citation Citation) bool { return citation.Found })
	})
	return !isVerified && len(reply.ParseQuantities(c.Text)) > 0
}

// HasConflictingNumbers reports whether two refutations correct the claim with different numbers.
func (c Claim) HasConflictingNumbers() bool {
	claimed := reply.ParseQuantities(c.Text)
	var firstCorrected []string
	for _, check := range c.ChecksWithStance(reply.Refute) {
		corrected := sliceutil.Filter(reply.ParseQuantities(check.Reason), func(value string) bool { return !slices.Contains(claimed, value) })
		slices.Sort(corrected)
		corrected = slices.Compact(corrected)
		if firstCorrected == nil {
			firstCorrected = corrected
		} else if corrected != nil && !slices.Equal(firstCorrected, corrected) {
			return true
		}
	}
	return false
}

func (c Claim) computeResult() ClaimResult {
	switch refutationCount := len(c.ChecksWithStance(reply.Refute)); {
	case refutationCount >= 2:
		return Refuted
	case refutationCount == 1:
		return Contested
	case len(c.ChecksWithStance(reply.Support)) >= 2:
		return Promoted
	}
	return Unverified
}

// withObjectionsOnly returns c with only its refutations and caveats. Each persists until its author rechecks the claim, so a
// missing reply does not clear it.
func (c Claim) withObjectionsOnly() Claim {
	c.Checks = append(c.ChecksWithStance(reply.Refute), c.ChecksWithStance(reply.Partly)...)
	return c
}

func findClaim(claims []Claim, id int) *Claim {
	return sliceutil.Find(claims, func(c Claim) bool { return c.ID == id })
}

// mergeClaims returns the union of older and newer, ordered by ID. For an ID in both, the element of newer takes precedence.
func mergeClaims(older, newer []Claim) []Claim {
	merged := append(sliceutil.Filter(older, func(c Claim) bool { return findClaim(newer, c.ID) == nil }), newer...)
	slices.SortFunc(merged, func(x, y Claim) int { return x.ID - y.ID })
	return merged
}

// addClaim stores text as a new claim. It returns false if the same claim by author is open or dismissed.
func (b *Branch) addClaim(author, text string, citations []Citation) (Claim, bool) {
	severity, openLimit := reply.Severity(""), maxOpenClaims
	if b.isReviewInProgress() {
		severity, text = reply.CutSeverity(text)
		openLimit = maxOpenFindings
	}
	text = reply.Truncate(CollapseWhitespace(text), MaxMarkerChars)
	claim := Claim{ID: b.Counters.ClaimCount + 1, Author: author, Text: text, Severity: severity, Citations: filterCitations(text, citations), Result: Unverified}
	if slices.Contains(append(sliceutil.Map(b.Claims, Claim.fingerprint), b.DismissedClaims...), claim.fingerprint()) {
		return Claim{}, false
	}
	b.Counters.ClaimCount++
	b.Claims = append(b.Claims, claim)
	// Beyond openLimit the oldest claim is dropped: it remains in the log and is not checked again.
	b.Claims = b.Claims[max(0, len(b.Claims)-openLimit):]
	return claim, true
}

func (c Claim) fingerprint() uint32 {
	return crc32.ChecksumIEEE([]byte(c.Author + " " + strings.ToLower(c.Text)))
}

func (b *Branch) dismissClaim(c Claim) {
	b.DismissedClaims = append(b.DismissedClaims[max(0, len(b.DismissedClaims)+1-maxOpenClaims):], c.fingerprint())
}

// StrikeClaim removes claim from check rounds, prompts and the settled claims.
func (b *Branch) StrikeClaim(actor Person, claim Claim, reason string) error {
	if err := cmp.Or(b.requireActive(), validateText("reason", reason, MaxReasonChars)); err != nil {
		return err
	}
	if claim.Result == Struck {
		return Message{Kind: ErrAlreadyStruck, Name: claim.Label()}
	}
	b.dismissClaim(claim)
	isTarget := func(c Claim) bool { return c.ID == claim.ID }
	b.Claims, b.Round.Claims = slices.DeleteFunc(b.Claims, isTarget), slices.DeleteFunc(b.Round.Claims, isTarget)
	b.CheckedFindings = slices.DeleteFunc(b.CheckedFindings, isTarget)
	for i, turn := range b.Turns {
		b.Turns[i].ClaimIDs = sliceutil.Filter(turn.ClaimIDs, func(id int) bool { return id != claim.ID })
	}
	for _, turn := range sliceutil.Filter(b.Turns, func(t Turn) bool { return t.Purpose == PurposeCheck && len(t.ClaimIDs) == 0 }) {
		b.releaseTurn(turn, ParticipantDone)
	}
	b.appendEntry(Entry{Kind: EntryStruck, Author: actor.Name, Claim: claim.ID, Text: reason})
	return nil
}
