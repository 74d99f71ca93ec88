package rt

import "strings"

// ClaimGroup is a Claim with its later duplicates that have the same Result.
type ClaimGroup struct {
	Claim
	Duplicates []Claim
}

// GroupClaims merges the claims that have equal Text or are linked by ClaimCheck.SameAs, preserving order. Claims with different
// Result values are not merged, so that a duplicate cannot hide a refutation.
func GroupClaims(claims []Claim) (groups []ClaimGroup) {
	// A union-find forest of indices, in which the root of each set is its lowest index.
	parents := make([]int, len(claims))
	findRoot := func(index int) int {
		for parents[index] != index {
			index = parents[index]
		}
		return index
	}
	mergeSets := func(x, y int) {
		if x, y = findRoot(x), findRoot(y); claims[x].Result == claims[y].Result {
			parents[max(x, y)] = min(x, y)
		}
	}
	indexByID, indexByText := map[int]int{}, map[string]int{}
	for i, claim := range claims {
		parents[i], indexByID[claim.ID], indexByText[strings.ToLower(claim.Text)] = i, i, i
	}
	for i, claim := range claims {
		mergeSets(i, indexByText[strings.ToLower(claim.Text)])
		for _, check := range claim.Checks {
			if other, ok := indexByID[check.SameAs]; ok {
				mergeSets(i, other)
			}
		}
	}
	groupByRoot := map[int]int{}
	for i, claim := range claims {
		if root := findRoot(i); root == i {
			groupByRoot[i], groups = len(groups), append(groups, ClaimGroup{Claim: claim})
		} else {
			group := &groups[groupByRoot[root]]
			group.Duplicates = append(group.Duplicates, claim)
		}
	}
	return groups
}
