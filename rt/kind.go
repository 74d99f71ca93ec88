package rt

// BranchKind is the type of a branch. Its value is also the noun that users see.
type BranchKind string

// BranchKind values. KindReview has a BranchConfig.Review, and KindImplementation a BranchConfig.Implementation.
const (
	KindRoundtable     BranchKind = "roundtable"
	KindChat           BranchKind = "chat"
	KindReview         BranchKind = "review"
	KindImplementation BranchKind = "implementation"
)

// IsOneToOne reports whether a branch of this kind has exactly one participant and no rounds.
func (k BranchKind) IsOneToOne() bool { return k == KindChat || k == KindImplementation }
