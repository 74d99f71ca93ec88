package rt

import (
	"slices"

	"roundtable/internal/sliceutil"
)

// ItemVersion is one version of an item in its final state, with its history from the log.
type ItemVersion struct {
	Item
	// ChangedBallots holds the ballots that their voters later replaced, oldest first.
	ChangedBallots []Ballot
	// Closings holds the item after each tally and each override, oldest first.
	ClosedStates []Item
}

// ListVersions returns every version of current, oldest first. The last element is current itself.
func (l Log) ListVersions(current Item) []ItemVersion {
	versions := make([]ItemVersion, current.Version)
	versions[current.Version-1].Item = current
	ballots := make([][]Ballot, current.Version)
	for _, e := range l {
		if e.Item == nil || e.Item.Number != current.Number || e.Item.Version > current.Version {
			continue
		}
		index := e.Item.Version - 1
		switch version := &versions[index]; {
		case e.PreviousItem != nil:
			versions[index-1].Item = *e.PreviousItem
		case e.Kind == EntryItemClosed:
			version.ClosedStates = append(version.ClosedStates, *e.Item)
		case e.Kind == EntryBallot:
			for _, previous := range slices.Backward(ballots[index]) {
				if previous.Voter.equals(e.Ballot.Voter) {
					if previous != *e.Ballot {
						version.ChangedBallots = append(version.ChangedBallots, previous)
					}
					break
				}
			}
			ballots[index] = append(ballots[index], *e.Ballot)
		}
	}
	for i := range versions {
		// A version that was revised while sealed stays sealed until the current version closes.
		versions[i].Sealed = current.IsSealed()
		versions[i].ChangedBallots = sliceutil.Filter(versions[i].ChangedBallots, versions[i].isVisible)
	}
	return versions
}
