package project

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"roundtable/adapters/secret"
)

const maxFileBytes = 16 << 20

// opencodeContextFile is loaded by opencode as instructions. The match is case-sensitive: context.md is ordinary documentation.
const opencodeContextFile = "CONTEXT.md"

// Exclusion reasons, as displayed in an rt.Omission.
const (
	reasonSecret      = "may hold secrets"
	reasonAgentConfig = "agent configuration"
	reasonGitMetadata = "git's own files"
	reasonSymlink     = "symlink"
	reasonSubmodule   = "submodule"
	reasonTooLarge    = "over 16 MiB"
)

// The rules by name, besides those of package secret. They are in lower case and apply at any depth.
var (
	// agentNames match files, and directories with all of their content.
	agentNames = strings.Fields(`
		claude.md claude.local.md agents.md agents.override.md agent.md gemini.md copilot-instructions.md
		.claude .claude.json .claude-plugin .codex .gemini .geminiignore .agents .agent
		.opencode opencode.json opencode.jsonc .mcp.json mcp.json
		.cursor .cursorrules .windsurf .windsurfrules .clinerules .roo .continue .kiro`)
	aiderPrefix = ".aider"
)

// listExclusionRules returns the rules for the snapshot cache key, so that changing a rule invalidates existing snapshots.
func (p *Project) listExclusionRules() []string {
	return slices.Concat(agentNames, []string{aiderPrefix, opencodeContextFile, p.secrets.DescribeRules(), "UTF-16 is decoded"})
}

// exclusionReason returns the reason that the mode or path of f excludes it, or "".
func (f file) exclusionReason() string {
	switch f.mode {
	case modeSymlink:
		return reasonSymlink
	case modeSubmodule:
		return reasonSubmodule
	}
	return pathExclusionReason(f.path)
}

// pathExclusionReason returns the reason that the path file is excluded, or "".
func pathExclusionReason(file string) string {
	// A malicious tree can contain "..".
	if !fs.ValidPath(file) {
		return "not a valid path"
	}
	if path.Base(file) == opencodeContextFile {
		return reasonAgentConfig
	}
	file = strings.ToLower(file)
	for name := range strings.SplitSeq(file, "/") {
		if reason := segmentExclusionReason(name); reason != "" {
			return reason
		}
	}
	if secret.IsSecretPath(file) {
		return reasonSecret
	}
	return ""
}

// segmentExclusionReason applies the rules for both files and directories to name, a lowercase path segment.
func segmentExclusionReason(name string) string {
	switch {
	case name == ".git":
		return reasonGitMetadata
	case secret.IsSecretName(name):
		return reasonSecret
	case slices.Contains(agentNames, name) || strings.HasPrefix(name, aiderPrefix):
		return reasonAgentConfig
	}
	return ""
}

// contentExclusionReason returns reasonSecret if content contains a private key or one of p.secrets, or "".
func (p *Project) contentExclusionReason(content []byte) string {
	if p.secrets.ContainsSecret(decodeUTF16(content)) {
		return reasonSecret
	}
	return ""
}
