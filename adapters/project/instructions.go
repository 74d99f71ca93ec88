package project

import (
	"context"
	"path"
	"slices"

	"roundtable/adapters/secret"
	"roundtable/rt"
)

// conventionalInstructionFiles lists the standard paths of instruction files for coding agents.
var conventionalInstructionFiles = []string{"AGENTS.md", "CLAUDE.md", "GEMINI.md", ".cursorrules", ".windsurfrules", ".github/copilot-instructions.md"}

// ReadInstructionFile returns the file name on the default branch, never on a branch that may be under review. Snapshots still
// exclude it. The text of an rt.UserError is a phrase for a list of omitted documents.
func (p *Project) ReadInstructionFile(ctx context.Context, name string) ([]byte, error) {
	commit, err := p.resolveDefaultBranch(ctx)
	if err != nil {
		return nil, err
	}
	content, err := p.readFile(ctx, commit, name, func(name string) string {
		if reason := pathExclusionReason(name); reason != reasonAgentConfig {
			return reason
		} else if secret.IsSecretPath(name) {
			return reasonSecret
		}
		return ""
	})
	if rt.IsUserError(err) {
		return nil, rt.UserError("not a regular file on the main line, or withheld because it may hold secrets")
	}
	return content, err
}

// ListUnlistedInstructionFiles returns the conventionalInstructionFiles on the default branch that are not in listed.
func (p *Project) ListUnlistedInstructionFiles(ctx context.Context, listed []string) (names []string) {
	for _, name := range conventionalInstructionFiles {
		if slices.ContainsFunc(listed, func(other string) bool { return path.Clean(other) == name }) {
			continue
		}
		if _, err := p.ReadInstructionFile(ctx, name); err == nil {
			names = append(names, name)
		}
	}
	return names
}

// resolveDefaultBranch returns the last known commit of the default branch, without a fetch. It never falls back to the checkout's
// HEAD, which may be the change under review.
func (p *Project) resolveDefaultBranch(ctx context.Context) (string, error) {
	r, err := p.selectRemote(ctx)
	if err != nil {
		return "", err
	}
	refs := []string{"refs/heads/main", "refs/heads/master", "refs/heads/trunk"}
	if prefix := "refs/remotes/" + r.name + "/"; r.name != "" {
		refs = append([]string{prefix + "HEAD", prefix + "main", prefix + "master"}, refs...)
	}
	commit, err := p.checkout.resolveCommit(ctx, refs...)
	if commit == "" && err == nil {
		err = rt.UserError("the project's main line is unknown; run git remote set-head origin --auto in its checkout")
	}
	return commit, err
}
