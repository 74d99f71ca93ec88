package rt

// Revision is the version of a project that participants read.
type Revision struct {
	Project string `json:"project"`
	Branch  string `json:"branch,omitempty"` // empty on a detached HEAD
	Commit  string `json:"commit"`
	// Dirty is true if the checkout had uncommitted changes. The snapshot excludes them.
	Dirty bool `json:"dirty,omitempty"`
	// BehindCount is the number of commits in the upstream of Branch, as of the last fetch, that are not reachable from Commit.
	BehindCount int `json:"behind_count,omitempty"`
	// TopLevelDirs lists the snapshot's top-level directories, largest first. Each draft starts in a different one.
	TopLevelDirs []string `json:"top_level_dirs,omitempty"`
}

// ShortCommit returns the first 7 characters of the commit hash.
func (r Revision) ShortCommit() string { return r.Commit[:min(len(r.Commit), 7)] }

// Diff is the change that a review examines.
type Diff struct {
	// Ref identifies the change across reviews: "fix-cart", "#12" or a short commit hash.
	Ref string `json:"ref"`
	// Base is the commit before the change. Head is the revision after it.
	Base string   `json:"base"`
	Head Revision `json:"head"`
	// Patch is a unified diff of at most MaxDocumentBytes. No file in it is truncated.
	Patch     string `json:"-"`
	FileCount int    `json:"file_count"`
	// CommitMessages holds the change's title and the messages of its commits, as their author wrote them.
	CommitMessages string `json:"-"`
	// ChangedFiles lists the files in Patch that exist in Head.
	ChangedFiles []string `json:"-"`
	// OmittedFiles lists the changed files that are not in Patch.
	OmittedFiles []Omission `json:"omitted_files,omitempty"`
	// UnlistedCount is the number of omitted files beyond maxOmittedFiles.
	UnlistedCount int `json:"unlisted_count,omitempty"`
}

// Omission is a changed file that is excluded from Diff.Patch.
type Omission struct {
	Name string `json:"name"`
	// Reason is a short phrase, such as "binary".
	Reason string `json:"reason"`
}

// CommitSpec holds the parameters for committing a participant's edits.
type CommitSpec struct {
	// Branch is the target git branch in the bot's mirror.
	Branch string
	// Base is the implementation's starting commit. Parent is the commit that this attempt edited.
	Base, Parent string
	Author       string
	Message      string
}

// LinkGitRef makes participants read ref, resolved to revision. Child branches inherit ref.
func (b *Branch) LinkGitRef(actor Person, ref string, revision Revision) error {
	if err := b.requireOpen(); err != nil {
		return err
	}
	if b.isPinnedToCommit() {
		return Message{Kind: ErrPinnedToCommit, BranchKind: b.Kind}
	}
	b.GitRef, b.Revision = ref, &revision
	b.postNotice(Message{Kind: NoticeGitRefLinked, Actor: actor.Name, Name: ref, Text: revision.ShortCommit()})
	b.enqueueEdit(openingSeq)
	return nil
}
