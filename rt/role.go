package rt

// Role selects a participant's instructions. The zero value adds none.
type Role string

// Role values. Critic, Judge and Lead are aliases of Reviewer, Verifier and Synthesizer.
const (
	Proposer    Role = "proposer"
	Reviewer    Role = "reviewer"
	Critic      Role = "critic"
	Verifier    Role = "verifier"
	Judge       Role = "judge"
	Synthesizer Role = "synthesizer"
	Lead        Role = "lead"
)

// IsReviewer reports whether r is Reviewer or its alias.
func (r Role) IsReviewer() bool { return r == Reviewer || r == Critic }

// IsSynthesizer reports whether r is Synthesizer or its alias.
func (r Role) IsSynthesizer() bool { return r == Synthesizer || r == Lead }

func (r Role) isVerifier() bool { return r == Verifier || r == Judge }
