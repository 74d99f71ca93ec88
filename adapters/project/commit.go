package project

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"roundtable/rt"
)

// draftRef is the temporary ref for a new commit before the branch is updated.
const draftRef = "refs/draft"

// CommitWorkspace commits the edits in dir, a workspace of spec.Parent, to spec.Branch in the mirror. It returns the cumulative diff
// since spec.Base, and those commits in mbox format for git am. Edits to excluded files are not committed, and are listed as
// omissions in d. If nothing else changed, it returns an rt.UserError. A retry with the same edits returns the same commit.
func (p *Project) CommitWorkspace(ctx context.Context, dir string, spec rt.CommitSpec) (d rt.Diff, patchSeries string, err error) {
	if err := cmp.Or(p.validateCommitID(spec.Base), p.validateCommitID(spec.Parent)); err != nil {
		return rt.Diff{}, "", err
	}
	if !p.isBranchName(ctx, spec.Branch) {
		return rt.Diff{}, "", cmp.Or(ctx.Err(), fmt.Errorf("committing to project %s: %q is not a valid branch name", p.name, spec.Branch))
	}
	e, err := p.collectEdits(ctx, dir, spec.Parent)
	switch unchanged := len(e.written)+len(e.deleted) == 0; {
	case err != nil:
		return rt.Diff{}, "", err
	case unchanged && len(e.omissions) > 0:
		return rt.Diff{}, "", rt.UserErrorf("The agent changed nothing that can be committed. Left out: %s.", formatOmissions(e.omissions))
	case unchanged:
		return rt.Diff{}, "", rt.UserError("The agent changed nothing, so there is nothing to commit or review.")
	}

	head := resolvedRef{branch: spec.Branch}
	err = p.withMirror(ctx, func(m lockedMirror) (err error) {
		if head.commit, err = m.createCommit(ctx, spec, e); err == nil {
			patchSeries, err = m.formatPatchSeries(ctx, spec.Base, head.commit)
		}
		return err
	})
	if err != nil {
		return rt.Diff{}, "", fmt.Errorf("committing to project %s: %w", p.name, err)
	}
	if d, err = p.buildDiff(ctx, spec.Branch, spec.Base, head); err != nil {
		return rt.Diff{}, "", err
	}
	d.OmittedFiles = append(d.OmittedFiles, e.omissions...)
	return d, patchSeries, nil
}

// createCommit commits e and updates spec.Branch. If the branch has a commit with the same parent and tree, it returns that commit
// instead.
func (m lockedMirror) createCommit(ctx context.Context, spec rt.CommitSpec, e workspaceEdits) (string, error) {
	if err := m.pinCommits(ctx, spec.Parent); err != nil {
		return "", err
	}
	if _, err := m.runGitWithInput(ctx, buildImportScript(spec, e, m.pathPrefix), "fast-import", "--quiet", "--force", "--done", "--date-format=now"); err != nil {
		return "", err
	}
	out, err := m.runGit(ctx, "rev-parse", draftRef, draftRef+"^{tree}", spec.Base+"^{tree}")
	if err != nil {
		return "", err
	}
	ids := strings.Fields(out)
	commit, tree, baseTree := ids[0], ids[1], ids[2]
	if tree == baseTree {
		return "", rt.UserError("The agent undid all of its earlier work, so nothing is changed and there is nothing to review.")
	}

	branch := "refs/heads/" + spec.Branch
	existingCommits, err := m.runGit(ctx, "log", "--ignore-missing", "--format=%P %T %H", branch, "^"+spec.Parent, "--")
	if err != nil {
		return "", err
	}
	for line := range strings.SplitSeq(existingCommits, "\n") {
		if existingID, ok := strings.CutPrefix(line, spec.Parent+" "+tree+" "); ok {
			return existingID, nil
		}
	}
	updates := fmt.Sprintf("update %s%s %[2]s\nupdate %s %[2]s\n", pinnedRefPrefix, commit, branch)
	_, err = m.runGitWithInput(ctx, strings.NewReader(updates), "update-ref", "--stdin")
	return commit, err
}

var (
	// mailSyntaxPattern matches commit message lines that git am would parse as a header or the start of a patch.
	mailSyntaxPattern    = regexp.MustCompile(`(?im)^(---|diff -|Index: |>?From[ :]|Subject:|Date:|\[PATCH\])`)
	invalidAuthorPattern = regexp.MustCompile(`[<>[:cntrl:]]`)
	pathEscaper          = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
)

// buildImportScript returns the input for git fast-import, which needs no index and runs no filters.
func buildImportScript(spec rt.CommitSpec, e workspaceEdits, pathPrefix string) *bytes.Buffer {
	author := cmp.Or(strings.TrimSpace(invalidAuthorPattern.ReplaceAllString(spec.Author, "")), "Roundtable")
	message := strings.TrimSpace(strings.NewReplacer("\x00", "", "\r", "").Replace(spec.Message))
	message = mailSyntaxPattern.ReplaceAllString(cmp.Or(message, spec.Branch), "> $1") + "\n"

	var script bytes.Buffer
	fmt.Fprintf(&script, "commit %s\ncommitter %s <roundtable@localhost> now\ndata %d\n%s\nfrom %s\n", draftRef, author, len(message), message, spec.Parent)
	for _, f := range e.deleted {
		fmt.Fprintf(&script, "D \"%s\"\n", pathEscaper.Replace(pathPrefix+f.path))
	}
	for _, f := range e.written {
		fmt.Fprintf(&script, "M %s inline \"%s\"\ndata %d\n%s\n", f.mode, pathEscaper.Replace(pathPrefix+f.path), len(f.content), f.content)
	}
	script.WriteString("done\n")
	return &script
}

// formatPatchSeries returns the commits in base..head in mbox format.
func (r repository) formatPatchSeries(ctx context.Context, base, head string) (string, error) {
	formatPatchArgs := []string{"format-patch", "--stdout", "--binary", "--no-signature", "--no-ext-diff", "--no-textconv", base + ".." + head}
	patchSeries, err := r.runGit(ctx, formatPatchArgs...)
	// git am strips carriage returns, and chat platforms carry only UTF-8. Binary patches preserve every byte.
	if strings.ContainsAny(patchSeries, "\r\x00") || !utf8.ValidString(patchSeries) {
		patchSeries, err = r.runGit(ctx, append([]string{"-c", "core.bigFileThreshold=0"}, formatPatchArgs...)...)
	}
	return patchSeries + "\n", err
}
